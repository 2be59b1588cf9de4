import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { damagedBlobs, hubEnvironment, hubStudy, storedKeys, storedLines } from '../support/caches';
import { runJson, start } from '../support/command';
import { assertParity } from '../support/parity';
import { FIXTURES, scratch, IS_WHOLE } from '../support/paths';
import { seeded } from '../support/results/results';
import { tinyStudy, write } from '../support/studies';
import { mockHub } from '../support/web';

const [quiz, , passages] = tinyStudy().tasks;
const windows = [16, 24, 32, 40, 48, 56].map((window) => ({ ...passages, name: `window-${window}`, window }));
const study = hubStudy({ tasks: [quiz, ...windows] });
const WASM = ['--device', 'wasm'];

/** Each run is killed once, in this order. A phase has at least so many steps left, however far the earlier runs came. */
const KILLS = [
  ['small files', 24],
  ['weights', 6],
  ['weights', 6],
  ['loading', 30],
  ['scoring', 3],
  ['loading', 30],
  ['scoring', 3],
  ['scoring', 3],
  ['out', 2],
];
const EARLIER = 'an earlier, good file';
const MANIFEST = '.ebbline-export';

let hub, undisturbed, exported, responses;
beforeAll(async () => {
  hub = await mockHub(join(FIXTURES, 'models'));
  const [cache, folder] = [scratch(), scratch()];
  undisturbed = await runJson(study, cache, [...WASM, '--export', folder], hubEnvironment(hub.url));
  [exported, responses] = [readdirSync(folder).filter((name) => name !== MANIFEST), storedKeys(cache).sort()];
});
afterAll(() => hub.close());

test.each(IS_WHOLE ? [1, 2, 3, 4, 5] : [1, 2])(
  'ten kills at the moments of seed %d lose nothing and repeat nothing',
  async (seed) => {
    const [random, cache, folder, env] = [seeded(seed), scratch(), scratch(), hubEnvironment(hub.url)];
    const outputs = ['out/result.json', ...exported.map((name) => `export/${name}`)];
    for (const name of ['out', 'export']) mkdirSync(join(folder, name));
    for (const name of outputs) write(name, EARLIER, folder);
    const hash = createHash('sha256').update(EARLIER).digest('hex');
    write(`export/${MANIFEST}`, exported.map((name) => `${hash}  ${name}\n`).join(''), folder);
    // Drawing the figures takes longer than the run.
    const [last, more] =
      seed <= 2
        ? [
            ['export', 18],
            ['--export', join(folder, 'export')],
          ]
        : [['out', 2], []];
    const args = [...WASM, '--out', join(folder, outputs[0]), ...more];
    const contentOf = (name: string) => readFileSync(join(folder, name), 'latin1');

    let kept = [];
    const replaced = [];
    for (const [phase, steps] of [...KILLS, last]) {
      const moment = JSON.stringify([phase, 1 + Math.floor(random() * steps), random()]);
      const { child, ended } = start(['run', study, '--cache', cache, ...args], {
        ...env,
        KILL_AT: moment,
        NODE_OPTIONS: `--import=${new URL('../support/kill-at.js', import.meta.url)}`,
      });
      const { stderr } = await ended;
      expect(child.signalCode, `${moment}: ${stderr}`).toBe('SIGKILL');
      expect(storedKeys(cache), moment).toEqual(expect.arrayContaining(kept));
      expect(damagedBlobs(env.HF_HOME), moment).toEqual([]);
      kept = storedKeys(cache);
      replaced.push(...outputs.map((name) => [name, contentOf(name)]).filter(([, content]) => content !== EARLIER));
    }

    const { items, scores } = await runJson(study, cache, args, env);
    assertParity(items, undisturbed.items, { choice: 1e-4, token: 1e-5 });
    expect(scores.map(([accuracy]) => accuracy)).toEqual(undisturbed.scores.map(([accuracy]) => accuracy));
    expect(storedKeys(cache).sort()).toEqual(responses);
    // A response that ran into a torn line would have been lost, and made again.
    expect(storedLines(cache).filter(({ line }) => /.\["\w{64}",/.test(line))).toEqual([]);
    // A result bears its time, so it differs from run to run.
    for (const [name, content] of replaced) {
      if (name.endsWith('result.json')) expect(JSON.parse(content).format).toBe('ebbline-result/1');
      else expect(content, name).toBe(contentOf(name));
    }
  },
);
