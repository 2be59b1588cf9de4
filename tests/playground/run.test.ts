import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { fullRequests } from '../../src/benchmarks/prompts';
import { wasmRuntime } from '../../src/engine/runtime/runtime';
import { fastestMachine } from '../../src/engine/wasm/machine';
import { SEEDED_RUNS } from '../../src/lessons/seeds';
import { promptOf } from '../../src/playground/course';
import { repliesOf } from '../../src/playground/run';
import { defaultsFor, queryOf, settingsIn } from '../../src/playground/settings';
import { sceneNamed } from '../../src/playground/world/gallery';
import { checkResult } from '../../src/result/result';
import { itemScores } from '../../src/result/scores';
import { runJson } from '../support/command';
import { scratch } from '../support/paths';
import { openPlayground } from '../support/playground';
import { readJson } from '../support/studies';

let playground;
beforeAll(async () => void (playground = await openPlayground()));

const textsOf = (result) => itemScores(result).map((row) => row.map((cell) => cell.map(({ text }) => text)));

async function rescored(run) {
  const folder = scratch();
  for (const [path, file] of await run.record.savedFiles()) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), await file.read(0, file.size));
  }
  await runJson(join(folder, 'study.json'), scratch(), ['--device', 'wasm', '--out', join(folder, 'result.json')]);
  return readJson(join(folder, 'result.json'));
}

describe('a finished run', () => {
  test.each(['base=joint&order=spatial&steps=8', 'method=expansion&order=captions,reading&steps=8'])(
    'of %s is the result that its saved study gives on the command line',
    async (query) => {
      const run = await playground.finish(settingsIn(query));
      const result = checkResult(JSON.parse(JSON.stringify(await run.record.result())), 'result');
      const texts = textsOf(result);
      expect(texts.at(-1)).not.toEqual(texts[0]);
      expect(textsOf(await rescored(run))).toEqual(texts);

      const { points, stages } = run.view();
      expect(stages.map(({ scores }) => scores)).toEqual(
        points.map(({ scores }) => scores.map((one) => expect.closeTo(one, 9))),
      );
      expect(stages.at(-1).forgetting).not.toBeNull();

      const { image, question } = result.tasks.at(-1).items[0];
      const replies = await repliesOf(run.pupil, run.models, sceneNamed(image), question);
      expect(replies.map(({ stage }) => stage)).toEqual(stages.map(({ name }) => name));
      expect(replies.at(-1).text.startsWith(texts.at(-1).at(-1)[0])).toBe(true);
    },
  );

  test('was trained on the prompts that it is tested with', async () => {
    const { tasks } = await (await playground.begin(settingsIn('order=captions,reading'))).record.plan();
    for (const { items, preambles } of tasks)
      expect(fullRequests(items[0], preambles)[0].context).toBe(promptOf(items[0].question));
  });
});

test('a seed gives the same run on any number of threads, however it is paused and questioned', async () => {
  const settings = settingsIn('method=replay&order=questions,reading&steps=4');
  const weightsOf = async (run) => (await run.record.result()).provenance.stages.map(({ fingerprint }) => fingerprint);
  const plain = await weightsOf(await playground.finish(settings));

  const paused = await (await openPlayground(wasmRuntime(fastestMachine(), undefined))).begin(settings);
  while (!paused.isDone) {
    const asking = repliesOf(paused.pupil, paused.models, sceneNamed('scenes/yard-000.png'), 'Is there a star?');
    await Promise.all([paused.advance(), asking]);
    await paused.measure();
  }
  expect(paused.view().points).toHaveLength(9);
  expect(await weightsOf(paused)).toEqual(plain);
  expect((await weightsOf(await playground.finish({ ...settings, seed: 1 })))[1]).not.toBe(plain[1]);
});

test.each([
  ['', /from 1 to 200 characters/],
  ['<image>', /cannot be asked/],
])('the question "%s" is refused, and the next one is answered', async (question, message) => {
  const { pupil, models } = await playground.begin(settingsIn('order=reading'));
  const empty = { place: 'yard', things: [], seed: 0 };
  await expect(repliesOf(pupil, models, empty, question)).rejects.toThrow(message);
  expect(await repliesOf(pupil, models, empty, 'Is there a star?')).toHaveLength(1);
});

test('the default run forgets clearly, as its recording says', async () => {
  const { forgetting, floor } = (await playground.finish(defaultsFor())).view().stages.at(-1);
  expect(forgetting).toBeGreaterThan(5 * floor);
  // Another processor rounds otherwise, which counts as much as another seed.
  expect(Math.abs(forgetting - SEEDED_RUNS[queryOf(defaultsFor())].forgetting)).toBeLessThan(10);
});
