import 'fake-indexeddb/auto';
import { createHash, randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { IDBFactory } from 'fake-indexeddb';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { CHUNK_BYTES } from '../../src/data/files';
import { hubFolder } from '../../src/data/remote/hub';
import { fetchRange } from '../../src/data/remote/transfer';
import { downloadFolders } from '../../src/store/downloads-node';
import { openWeightsDatabase } from '../../src/store/weights-database';
import { scratch } from '../support/paths';
import { write } from '../support/studies';
import { COMMIT, listen, mockHub } from '../support/web';

const weights = randomBytes(2 * CHUNK_BYTES + 1000);
const hash = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');
const models = scratch();
mkdirSync(join(models, 'm'));
for (const name of ['a.json', 'b.json', 'c.json', 'config.json']) write(name, { name }, join(models, 'm'));
write('model.safetensors', weights, join(models, 'm'));

let server, downloads;
beforeEach(async () => void (server = await mockHub(models)));
afterEach(() => server.close());

const open = (access: object = {}, repository = 'tiny/m') =>
  hubFolder({ repository, revision: 'main' }, { endpoint: server.url, downloads, ...access });
const openWeights = async () => (await (await open()).file('model.safetensors'))!;

describe.each([
  ['the Hugging Face cache', async () => downloadFolders(scratch(), scratch())],
  ['IndexedDB', () => ((globalThis.indexedDB = new IDBFactory()), openWeightsDatabase())],
])('downloads into %s', (_, openStore) => {
  beforeEach(async () => void (downloads = await openStore()));

  test('the hash and a header are read without a download, and a stored file without the network', async () => {
    const file = await openWeights();
    expect(await file.sha256()).toBe(hash(weights));
    expect(hash(await file.read(5, 50))).toBe(hash(weights.subarray(5, 50)));
    expect(await file.remote!.missingBytes()).toBe(weights.length);

    await file.remote!.download();
    server.close();
    const offline = await open();
    expect(offline.warning).toContain('is the stored commit c0ffee0');
    expect(hash(await (await offline.file('model.safetensors'))!.read(7, weights.length))).toBe(
      hash(weights.subarray(7)),
    );
  });
});

test('a mirror whose summary is older than its files gives the commit that the files are of', async () => {
  downloads = downloadFolders(scratch(), scratch());
  const current = await open();
  server.faults.staleCommit = 'a'.repeat(40);
  expect(await open()).toMatchObject({ revision: COMMIT, names: current.names, warning: undefined });
});

test('files lie where huggingface_hub looks for them', async () => {
  const cache = realpathSync(scratch());
  downloads = downloadFolders(cache, scratch());
  await (await openWeights()).remote!.download();
  const folder = join(cache, 'models--tiny--m');
  expect(readFileSync(join(folder, 'refs/main'), 'utf8')).toBe(COMMIT);
  expect(realpathSync(join(folder, 'snapshots', COMMIT, 'model.safetensors'))).toBe(
    join(folder, 'blobs', hash(weights)),
  );
});

test('refusals name their mend', async () => {
  downloads = downloadFolders(scratch(), scratch());
  await expect(open({}, 'tiny/none')).rejects.toThrow(
    /^tiny\/none: the Hub has no such model.*a local folder starts with/,
  );
  server.faults.status = 429;
  await expect(open()).rejects.toThrow('answered 429, and no copy is stored');
  Object.assign(server.faults, { status: undefined, token: 'secret' });
  await expect(open()).rejects.toThrow('HF_TOKEN');
  expect((await open({ token: 'secret' })).names).toHaveLength(5);
});

test('a refusal asks for a token, and one that is given later opens files that were found before', async () => {
  const hub = { endpoint: server.url, downloads: downloadFolders(scratch(), scratch()), token: undefined };
  const file = await (await hubFolder({ repository: 'tiny/m', revision: 'main' }, hub)).file('model.safetensors');
  await expect(open(hub, 'tiny/none')).rejects.toHaveProperty('remedy', {});
  server.faults.token = 'secret';
  await expect(open(hub)).rejects.toHaveProperty('remedy', { mayNeedToken: true });
  await expect(file.read(0, 8)).rejects.toHaveProperty('remedy', { mayNeedToken: true });
  hub.token = 'secret';
  expect(await file.read(0, 8)).toHaveLength(8);
});

test('a busy Hub is asked again after the time that it names, unless that is long', async () => {
  downloads = downloadFolders(scratch(), scratch());
  const file = await openWeights();
  Object.assign(server.faults, { busyFor: 1, retryAfter: 1 });
  const started = performance.now();
  expect(await file.read(0, 8)).toHaveLength(8);
  expect(performance.now() - started).toBeGreaterThan(950);
  Object.assign(server.faults, { busyFor: 1, retryAfter: 300 });
  await expect(file.read(0, 8)).rejects.toThrow('answered 429. The Hub is busy or down: try again in 5 min.');
});

test('a server that ignores ranges still gives the right bytes', async () => {
  const plain = await listen((_, response) => response.end(weights));
  const bytes = await fetchRange({ label: 'w', url: plain.url, size: weights.length }, 300_000, 300_100).finally(
    plain.close,
  );
  expect(hash(bytes)).toBe(hash(weights.subarray(300_000, 300_100)));
});

test('stages that share a file may download it at the same time', async () => {
  downloads = downloadFolders(scratch(), scratch());
  const files = await Promise.all(Array.from({ length: 8 }, async () => (await (await open()).file('a.json'))!));
  await Promise.all(files.map((file) => file.remote!.download()));
  expect(await files[7].sha256()).toBe(hash(readFileSync(join(models, 'm/a.json'))));
});
