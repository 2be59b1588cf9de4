/** The page's database of data files, images, responses, results and the study being edited. */
import type { DBSchema } from 'idb';
import { Connection, type ConnectionWatcher, type Layout } from './connection';
import { boundedEncodings, type EncodingUse, type EncodingStorage } from './encodings';
import type { ResponseStore, StoredDistance, StoredResponse, StoredSpeed } from './responses';
import { storeFile, type StoredFile } from './stored-file';

export interface ResultSummary {
  id: string;
  title: string;
  savedAt: string;
  stages: number;
  tasks: number;
  isComplete: boolean;
  /** What the page knew of the study's files. Absent where the result came from elsewhere. */
  files?: unknown;
}

interface Schema extends DBSchema {
  responses: { key: [model: string, request: string]; value: StoredResponse };
  distances: { key: string; value: StoredDistance };
  /** Data files by their SHA-256. */
  datasets: { key: string; value: StoredFile };
  /** Items' images by the hash that their requests carry. */
  images: { key: string; value: StoredFile };
  encodings: { key: string; value: Float32Array<ArrayBuffer> };
  /** These are stored apart, so that they can be listed without reading the encodings. */
  encodingUses: { key: string; value: EncodingUse };
  /** Result files as they are exported, so that one reader serves both. */
  results: { key: string; value: StoredFile };
  summaries: { key: string; value: ResultSummary };
  /** What the storage panel calls a model's responses or a data file, by its key. */
  names: { key: string; value: string };
  /** What the page needs in order to reopen where it was, and the speeds that it has measured. */
  state: { key: string; value: unknown };
}

export type Database = Connection<Schema>;

const LAYOUT: Layout = {
  name: 'ebbline',
  version: 3,
  stores: ['responses', 'distances', 'datasets', 'images', 'encodings', 'results', 'names', 'state'],
  keyPaths: { summaries: 'id', encodingUses: 'key' },
};

export async function openDatabase(watcher?: ConnectionWatcher): Promise<Database> {
  const database = new Connection<Schema>(LAYOUT, watcher);
  await database.use(() => undefined);
  return database;
}

/** The keys of all responses of one model. The upper bound works because an array sorts after every string. */
export const responsesOf = (model: string): IDBKeyRange => IDBKeyRange.bound([model], [model, []]);

function encodingsIn(database: Database): EncodingStorage {
  const useOf = (key: string, bytes: number): EncodingUse => ({ key, bytes, usedAt: Date.now() });
  return {
    list: () => database.use((opened) => opened.getAll('encodingUses')),
    async freeBytes() {
      // WebKitGTK has no `navigator.storage`.
      const { quota = 0, usage = 0 } = (await navigator.storage?.estimate()) ?? {};
      return quota - usage;
    },
    async read(key) {
      // A browser keeps a large value in a file, which a cleaner may have removed.
      const encoding = await database.use((opened) => opened.get('encodings', key)).catch(() => undefined);
      const use = encoding && useOf(key, encoding.byteLength);
      // The encoding is still good if a full store cannot record its use.
      if (use) await database.use((opened) => opened.put('encodingUses', use)).catch(() => undefined);
      return encoding;
    },
    write: (key, encoding) =>
      database.write(['encodings', 'encodingUses'], (transaction) => [
        transaction.objectStore('encodings').put(encoding, key),
        transaction.objectStore('encodingUses').put(useOf(key, encoding.byteLength)),
      ]),
    remove: (key) => database.delete(['encodings', 'encodingUses'], key),
  };
}

export function responsesIn(database: Database): ResponseStore {
  return {
    get: (model, requests) =>
      database.use(async (opened) => {
        const { store } = opened.transaction('responses');
        // Most stages that are asked about have no response yet.
        if (!(await store.getKey(responsesOf(model)))) return requests.map(() => undefined);
        return Promise.all(requests.map((request) => store.get([model, request])));
      }),
    put: (model, responses) =>
      database.write(['responses'], ({ store }) =>
        Array.from(responses, ([request, value]) => store.put(value, [model, request])),
      ),
    ...boundedEncodings(encodingsIn(database)),
    getDistance: (key) => database.use((opened) => opened.get('distances', key)),
    putDistance: (key, distance) => database.write(['distances'], ({ store }) => [store.put(distance, key)]),
    getSpeed: (key) => readState<StoredSpeed>(database, `speed ${key}`),
    putSpeed: (key, speed) => writeState(database, `speed ${key}`, speed),
    getRanking: (key) => readState(database, `ranking ${key}`),
    putRanking: (key, devices) => writeState(database, `ranking ${key}`, devices),
  };
}

export function readState<T>(database: Database, key: string): Promise<T | undefined> {
  return database.use((opened) => opened.get('state', key) as Promise<T | undefined>);
}

/** Reads the records whose keys start with `prefix`. */
export async function readStates<T>(database: Database, prefix: string): Promise<[key: string, value: T][]> {
  const [keys, values] = await database.use((opened) => {
    const [{ store }, range] = [opened.transaction('state'), IDBKeyRange.bound(prefix, `${prefix}\uffff`)];
    return Promise.all([store.getAllKeys(range), store.getAll(range) as Promise<T[]>]);
  });
  return keys.map((key, index) => [key, values[index]!]);
}

/** Writes all of the records or none. A record with no value is deleted. */
export function writeStates(database: Database, records: readonly [key: string, value: unknown][]): Promise<void> {
  return database.write(['state'], ({ store }) =>
    records.map(([key, value]) => (value === undefined ? store.delete(key) : store.put(value, key))),
  );
}

export function writeState(database: Database, key: string, value: unknown): Promise<void> {
  return writeStates(database, [[key, value]]);
}

/** Copies the blob into memory. It gives undefined also if the browser has lost the file behind the record. */
export function readBlob(
  database: Database,
  store: 'datasets' | 'images' | 'results',
  key: string,
): Promise<Blob | undefined> {
  return database.use(async (opened) => {
    const stored = await opened.get(store, key);
    const bytes = stored instanceof Blob ? await stored.arrayBuffer().catch(() => undefined) : stored;
    return bytes && new Blob([bytes]);
  });
}

export function saveNames(database: Database, names: readonly [key: string, name: string][]): Promise<void> {
  return database.write(['names'], ({ store }) => names.map(([key, name]) => store.put(name, key)));
}

export function saveDataSet(database: Database, hash: string, name: string, file: Blob): Promise<void> {
  return storeFile(file, (stored) =>
    database.write(
      ['datasets', 'names'],
      (both) => [both.objectStore('datasets').put(stored, hash), both.objectStore('names').put(name, hash)],
      'strict',
    ),
  );
}

export function saveImage(database: Database, hash: string, file: Blob): Promise<void> {
  return storeFile(file, (stored) => database.write(['images'], ({ store }) => [store.put(stored, hash)]));
}

export function saveResult(database: Database, summary: ResultSummary, file: Blob): Promise<void> {
  return storeFile(file, (stored) =>
    database.write(
      ['results', 'summaries'],
      (both) => [both.objectStore('results').put(stored, summary.id), both.objectStore('summaries').put(summary)],
      summary.isComplete ? 'strict' : 'relaxed',
    ),
  );
}

export const deleteResult = (database: Database, id: string): Promise<void> =>
  database.delete(['results', 'summaries'], id);

/** The latest result comes first. */
export async function listResults(database: Database): Promise<ResultSummary[]> {
  const summaries = await database.use((opened) => opened.getAll('summaries'));
  return summaries.sort((a, b) => b.savedAt.localeCompare(a.savedAt));
}
