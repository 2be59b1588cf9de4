/** A trainer that goes on writing while its checkpoints are scored. */
import { once } from 'node:events';
import { readFileSync, rmSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { BENCHMARK_NAMES } from '../../src/benchmarks/benchmarks';
import { nodeFiles, nodePlatform } from '../../src/cli/node-platform';
import { localServer } from '../../src/cli/server/server';
import { diskFile } from '../../src/data/disk-node';
import { ServerClient } from '../../src/data/served';
import { combineSources } from '../../src/data/sources';
import { itemScores } from '../../src/result/scores';
import { checkStudy } from '../../src/study/parse';
import { hashOf, storedKeys } from '../support/caches';
import { copyModel, editWeights } from '../support/models/checkpoints';
import { assertParity } from '../support/parity';
import { ROOT, scratch } from '../support/paths';
import { ranHere } from '../support/results/results';
import { tinyStudy, write } from '../support/studies';

/** With `areStill`, no time of change moves, as under a write through a memory map. */
const times = vi.hoisted(() => ({ areStill: false }));
vi.mock('node:fs/promises', async (original) => {
  const fs = await original();
  const stat = async (path) => Object.assign(await fs.stat(path), times.areStill && { mtimeMs: 0, ctimeMs: 0 });
  return { ...fs, stat };
});
afterEach(() => ((times.areStill = false), vi.useRealTimers()));

const MODEL = 'headless-f32';
const ITEMS = 8;
const CHANGED = 'model.safetensors: the file changed while it was in use. Run again once it is written.';

const { openEngine } = await nodePlatform({ folder: ROOT, cache: scratch() });
const studyOf = (...models: string[]) =>
  tinyStudy({
    stages: models.map((model, stage) => ({ name: `s${stage}`, model })),
    tasks: tinyStudy().tasks.slice(0, 1),
  });
const scoresOf = async (...args) => itemScores((await ranHere(...args)).result);

// Both have their header written in one way, so they have one size.
const untrained = editWeights(copyModel(MODEL), () => {});
const trained = editWeights(copyModel(MODEL), (_, data) => {
  for (let at = 0; at < data.length; at += 4) data.writeFloatLE(data.readFloatLE(at) * 1.5, at);
});
const [OLD, NEW] = await Promise.all(
  [untrained, trained].map(async (folder) => ({
    bytes: readFileSync(join(folder, 'model.safetensors')),
    scores: await scoresOf(studyOf(folder)),
  })),
);

/** In place, with the same size and the same mtime as before. */
function save(folder: string, { bytes }) {
  writeFileSync(join(folder, 'model.safetensors'), bytes, { flag: 'r+' });
  utimesSync(join(folder, 'model.safetensors'), 1e9, 1e9);
}

/** Calls `act` before the engine's read of that number, from 1, of the stage that is loaded `nth`. */
function atRead(read: number, act: () => void, nth = 1) {
  let [engines, reads] = [0, 0];
  return (order) => {
    const { checkpoint } = order;
    const watched = (...args) => (++reads === read && act(), checkpoint.read(...args));
    return openEngine(++engines === nth ? { ...order, checkpoint: { ...checkpoint, read: watched } } : order);
  };
}

async function throughServer(study) {
  const lendable = { study: checkStudy(study, 'study', BENCHMARK_NAMES), ...nodeFiles(ROOT, scratch()) };
  const server = localServer(scratch(), lendable).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { sources: combineSources(new ServerClient(`http://127.0.0.1:${server.address().port}`)) };
}

test('the two checkpoints differ in their scores and not in their size, so that the tests below can fail', () => {
  expect(NEW.bytes.length).toBe(OLD.bytes.length);
  expect(() => assertParity(NEW.scores, OLD.scores)).toThrow('no parity');
});

describe.each([
  ['from disk', async () => ({})],
  ['through the local server', throughServer],
])('a checkpoint that is read %s', (_, reach) => {
  async function scene(...others: string[]) {
    const folder = copyModel(MODEL);
    write('model.safetensors', OLD.bytes, folder);
    save(folder, OLD);
    const [study, cache] = [studyOf(...others, folder), scratch()];
    const platform = await reach(study);
    return { folder, cache, run: (change = {}) => scoresOf(study, { ...platform, ...change }, cache) };
  }

  test('and overwritten between runs is scored anew, though its hash was remembered', async () => {
    const { folder, run } = await scene();
    vi.setSystemTime(Date.now() + 60_000);
    assertParity(await run(), OLD.scores);
    save(folder, NEW);
    assertParity(await run(), NEW.scores);
  });

  test.each([
    ['between hashing and loading', 1],
    ['in the middle of loading', 8],
  ])('and overwritten %s, with no sign in its times, stores nothing', async (_, read) => {
    times.areStill = true;
    const { folder, cache, run } = await scene();
    await expect(run({ openEngine: atRead(read, () => save(folder, NEW)) })).rejects.toThrow(CHANGED);
    expect(storedKeys(cache)).toEqual([]);
    assertParity(await run(), NEW.scores);
    times.areStill = false;
    save(folder, OLD);
    assertParity(await run(), OLD.scores);
  });

  test('and half written gets a message, before a run and within one', async () => {
    const { folder, cache, run } = await scene();
    const halve = () => truncateSync(join(folder, 'model.safetensors'), OLD.bytes.length >> 1);
    await expect(run({ openEngine: atRead(8, halve) })).rejects.toThrow(CHANGED);
    await expect(run()).rejects.toThrow('model.safetensors: the file is cut off');
    expect(storedKeys(cache)).toEqual([]);
  });

  test('and deleted before its turn gets a message, and earlier stages are kept', async () => {
    const { folder, cache, run } = await scene(trained);
    await expect(run({ openEngine: atRead(1, () => rmSync(folder, { recursive: true })) })).rejects.toThrow(
      /^Stage "s1": .* the file was removed while it was in use.*save_total_limit/,
    );
    expect(storedKeys(cache)).toHaveLength(ITEMS);
  });
});

test('a checkpoint that is deleted after its turn costs only its distance', async () => {
  const first = copyModel(MODEL);
  const deleting = atRead(1, () => rmSync(first, { recursive: true }), 2);
  const { result } = await ranHere(studyOf(first, trained), { openEngine: deleting });
  assertParity(itemScores(result), [...OLD.scores, ...NEW.scores]);
  expect(result.provenance.notices).toEqual([expect.stringMatching(/distance of "s1".*the file was removed/)]);
});

test.each([100_000, 51e6])('any range of %d bytes reads as it was hashed, or not at all', async (size) => {
  times.areStill = true;
  const bytes = Buffer.alloc(size, 'weights');
  const path = write('model.safetensors', bytes);
  const file = await diskFile(path, 'model.safetensors');
  await file.sha256();
  for (const [start, end] of [
    [0, 1],
    [16_383, 50_001],
    [16_384, 32_768],
    [size - 7, size],
  ])
    expect(hashOf(await file.read(start, end))).toBe(hashOf(bytes.subarray(start, end)));
  writeFileSync(path, '!', { flag: 'r+' });
  await expect(file.read(0, 8)).rejects.toThrow(CHANGED);
});

test('a header that was read before an overwrite does not go with the hash after it', async () => {
  times.areStill = true;
  const path = write('model.safetensors', 'old header');
  const file = await diskFile(path, 'model.safetensors');
  await file.read(0, 3);
  writeFileSync(path, 'new header');
  await expect(file.sha256()).rejects.toThrow(CHANGED);
});

test('the hash of a file that was just written is not remembered, since its times may not move again', async () => {
  times.areStill = true;
  vi.setSystemTime(1000);
  const path = write('model.safetensors', 'old');
  await (await diskFile(path, path)).sha256();
  writeFileSync(path, 'new');
  expect(await (await diskFile(path, path)).sha256()).toBe(hashOf(Buffer.from('new')));
});
