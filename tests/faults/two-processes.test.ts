import { spawnSync } from 'node:child_process';
import { mkdirSync, utimesSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { downloadFolders } from '../../src/store/downloads-node';
import { damagedBlobs, hubEnvironment, hubStudy, leftovers } from '../support/caches';
import { ebbline, runJson } from '../support/command';
import { assertParity } from '../support/parity';
import { FIXTURES, scratch } from '../support/paths';
import { readJson, tinyExpected, write } from '../support/studies';
import { mockHub } from '../support/web';

test('two runs at once share a response cache, a Hub cache and a result file', async () => {
  const hub = await mockHub(join(FIXTURES, 'models'));
  onTestFinished(hub.close);
  // The first to ask for the first weights waits for the other, so the two are in step from there.
  const waiting = [];
  hub.faults.intercept = ({ url, headers }, response) => {
    if (waiting.length === 2 || headers.range || !/resolve.*safetensors/.test(url)) return;
    if (waiting.push(response) === 2) waiting.forEach((held) => held.writeHead(302, { location: url }).end());
    return true;
  };
  const [study, cache, env, out] = [hubStudy(), scratch(), hubEnvironment(hub.url), join(scratch(), 'result.json')];
  for (const { items } of await Promise.all([1, 2].map(() => runJson(study, cache, ['--out', out], env))))
    assertParity(items, tinyExpected('f32'));

  expect([...damagedBlobs(env.HF_HOME), ...leftovers(env.HF_HOME)]).toEqual([]);
  expect(readJson(out).responses.flat(2)).toHaveLength(60);
  const third = await ebbline(['run', study, '--cache', cache, '--json'], { ...env, HF_HUB_OFFLINE: '1' });
  expect(third.stderr).toMatch(/^0 items to score/);
  assertParity(JSON.parse(third.stdout).items, tinyExpected('f32'));
});

const here = (pid: number) => `${pid}@${encodeURIComponent(hostname())}`;
const { pid: ended } = spawnSync(process.execPath, ['--version']);

test.each([
  ['is running', here(process.ppid), 0, 0],
  ['is on another machine', `${ended}@elsewhere`, 0, 0],
  ['has ended', here(ended), 0, 3],
  ['has not written for an hour', `${ended}@elsewhere`, 3600, 3],
])('the partial download of a process that %s is taken over only if it is abandoned', async (_, writer, age, taken) => {
  const cache = scratch();
  const parts = join(cache, 'downloads/file.ebbline-parts');
  mkdirSync(parts, { recursive: true });
  utimesSync(write(writer, 'old', parts), new Date(), Date.now() / 1000 - age);

  const copy = downloadFolders(scratch(), cache).open({ id: 'file', size: 6 });
  expect(await copy.storedBytes()).toBe(taken);
  await copy.append(taken, Buffer.from('newest'.slice(taken)));
  expect(Buffer.from(await copy.read(0, 6)).toString()).toBe(taken ? 'oldest' : 'newest');
  expect(leftovers(cache)).toEqual([]);
});
