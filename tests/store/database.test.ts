import 'fake-indexeddb/auto';
import { forceCloseDatabase, IDBFactory } from 'fake-indexeddb';
import { deleteDB, openDB, unwrap } from 'idb';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import {
  listResults,
  openDatabase,
  readBlob,
  responsesIn,
  saveDataSet,
  saveImage,
  saveResult,
} from '../../src/store/database';
import { freeStored, listStored } from '../../src/store/inventory';
import { openWeightsDatabase } from '../../src/store/weights-database';

beforeEach(() => {
  globalThis.indexedDB = new IDBFactory();
  vi.stubGlobal('navigator', { storage: { estimate: async () => ({ quota: 1e9, usage: 0 }) } });
});
afterEach(() => void vi.restoreAllMocks());

const answer = (text: string) => ({ response: { kind: 'generation', text }, device: { kind: 'wasm' } });
const answers = (...keys: string[]) => new Map(keys.map((key) => [key, answer(key)]));
const summary = { id: 'r', title: 'Mine', savedAt: '', stages: 1, tasks: 1, isComplete: true };

/** As a browser does it: the transaction is aborted, and its pending requests fail with an AbortError. */
function fillUp() {
  const { put } = IDBObjectStore.prototype;
  return vi.spyOn(IDBObjectStore.prototype, 'put').mockImplementation(function (...order) {
    queueMicrotask(() => this.transaction.error || this.transaction._abort('QuotaExceededError'));
    return put.apply(this, order);
  });
}

test('a full quota is named although the requests only say that they were aborted', async () => {
  const store = responsesIn(await openDatabase());
  await store.put('m', answers('a'));
  await store.putEncoding('e', Float32Array.of(1));
  fillUp();
  await expect(store.put('m', answers('b', 'c'))).rejects.toThrow('storage is full');
  expect(await store.get('m', ['a', 'b', 'c'])).toEqual([answer('a'), undefined, undefined]);
  expect(await store.getEncoding('e')).toEqual(Float32Array.of(1));
});

test('a connection that the browser closes is opened again', async () => {
  const onCleared = vi.fn();
  const database = await openDatabase({ onCleared });
  forceCloseDatabase(await database.use(unwrap));
  await responsesIn(database).put('m', answers('a'));
  expect(await responsesIn(database).get('m', ['a'])).toEqual([answer('a')]);
  expect(onCleared).toHaveBeenCalledOnce();
});

test('a database that another tab deletes is made anew, and one that it upgrades is refused in words', async () => {
  const database = await openDatabase();
  await saveResult(database, summary, new Blob(['{}']));
  await deleteDB('ebbline');
  expect(await listResults(database)).toEqual([]);
  await openDB('ebbline', 99);
  await expect(listResults(database)).rejects.toThrow('A newer release of Ebbline');
});

test('an upgrade says that it waits for an older tab, and keeps that tab’s downloads', async () => {
  const older = await openDB('ebbline-weights', 1, {
    upgrade: (opened) => ['chunks', 'listings'].forEach((name) => opened.createObjectStore(name)),
  });
  await older.put('chunks', new Blob(['abc']), ['old', 0]);
  const onBlocked = vi.fn((isBlocked) => isBlocked && older.close());
  expect(await openWeightsDatabase({ onBlocked }).chunks()).toEqual([{ source: '', id: 'old', bytes: 3 }]);
  expect(onBlocked.mock.calls).toEqual([[true], [false]]);
});

test.each([
  ['record', (weights) => weights.remove(['w'])],
  ['file', () => vi.spyOn(Blob.prototype, 'arrayBuffer').mockRejectedValue(new DOMException('', 'NotReadableError'))],
])('a download whose %s is gone is never read short, and counts as missing', async (_, lose) => {
  const weights = openWeightsDatabase();
  const copy = weights.open({ id: 'w', size: 3, source: 'owner/model' });
  await copy.append(0, Uint8Array.of(1, 2, 3));
  await lose(weights);
  await expect(copy.read(0, 3)).rejects.toThrow('has lost its copy of owner/model');
  expect(await copy.storedBytes()).toBe(0);
});

test('each item is listed with its size, and freeing it leaves all others', async () => {
  const [database, weights] = [await openDatabase(), openWeightsDatabase()];
  const store = responsesIn(database);
  await store.put('m1', answers('a', 'b'));
  await store.put('m10', answers('a'));
  await store.putEncoding('e', new Float32Array(5));
  await saveResult(database, summary, new Blob(['1234567']));
  await database.use((opened) => opened.put('images', new Blob(['123']), 'i'));
  await database.use((opened) => opened.put('datasets', new Blob(['12']), 'd'));
  await weights.open({ id: 'w', size: 9, source: 'o/model' }).append(0, new Uint8Array(9));
  for (const id of ['p-0-4', 'p-4-8'])
    await weights.open({ id, size: 4, source: 'datasets/o/rows' }).append(0, new Uint8Array(4));

  let items = await listStored(database, weights);
  expect(items).toMatchObject([
    { id: 'm1', detail: '2 responses' },
    { id: 'm10', detail: '1 response' },
    { id: 'encodings', bytes: 20 },
    { name: 'o/model', bytes: 9 },
    { name: 'o/rows', detail: 'data set', bytes: 8 },
    { name: 'Mine', bytes: 7 },
    { id: 'copies', bytes: 3 },
    { kind: 'data', bytes: 2 },
  ]);
  for (const item of items) {
    await freeStored(database, weights, item);
    expect(await listStored(database, weights)).toEqual((items = items.slice(1)));
  }
});

test('where Blobs are refused, as in a private window of Safari, files are stored, read and sized all the same', async () => {
  const { put } = IDBObjectStore.prototype;
  vi.spyOn(IDBObjectStore.prototype, 'put').mockImplementation(function (value, key) {
    if (value instanceof Blob) queueMicrotask(() => this.transaction._abort('UnknownError'));
    return put.call(this, value, key);
  });
  const [database, weights] = [await openDatabase(), openWeightsDatabase()];
  await saveResult(database, summary, new Blob(['123']));
  await saveImage(database, 'r', new Blob(['12']));
  await saveDataSet(database, 'r', 'quiz.csv', new Blob(['1']));
  const copy = weights.open({ id: 'w', size: 4, source: 'o/model' });
  await copy.append(0, Uint8Array.of(1, 2));
  await copy.append(2, Uint8Array.of(3, 4));

  const texts = ['results', 'images', 'datasets'].map(async (store) => (await readBlob(database, store, 'r')).text());
  expect([await Promise.all(texts), await copy.read(1, 3)]).toEqual([['123', '12', '1'], Uint8Array.of(2, 3)]);
  expect((await listStored(database, weights)).map(({ bytes }) => bytes)).toEqual([4, 3, 2, 1]);
});
