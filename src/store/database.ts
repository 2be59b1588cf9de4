/** What the page keeps: data sets, images, responses, results and the study being edited. Weights have a database of their own. */
import { openDB, type DBSchema, type IDBPDatabase, type IDBPTransaction } from 'idb';
import { boundedEncodings, type EncodingUse, type Shelf } from './encodings';
import type { ResponseStore, StoredDistance, StoredResponse, StoredSpeed } from './responses';

export interface ResultSummary {
  id: string;
  title: string;
  savedAt: string;
  stages: number;
  tasks: number;
  isComplete: boolean;
}

interface Schema extends DBSchema {
  responses: { key: [model: string, request: string]; value: StoredResponse };
  distances: { key: string; value: StoredDistance };
  /** Data files by their SHA-256. */
  datasets: { key: string; value: Blob };
  /** Items' images by the hash that their requests carry. */
  images: { key: string; value: Blob };
  encodings: { key: string; value: Float32Array<ArrayBuffer> };
  /** Apart, so that they can be listed without reading the encodings. */
  encodingUses: { key: string; value: EncodingUse };
  /** Result files as they are exported, so that one reader serves both. */
  results: { key: string; value: Blob };
  summaries: { key: string; value: ResultSummary };
  /** What the page needs in order to reopen where it was, and the speeds that it has measured. */
  state: { key: string; value: unknown };
}

export type Database = IDBPDatabase<Schema>;

/** Step n takes version n to n + 1. A released step never changes: add another. */
const MIGRATIONS: ((database: Database) => void)[] = [
  (database) => {
    for (const name of ['responses', 'distances', 'datasets', 'results', 'state'] as const)
      database.createObjectStore(name);
    database.createObjectStore('summaries', { keyPath: 'id' });
  },
  (database) => {
    database.createObjectStore('images');
    database.createObjectStore('encodings');
    database.createObjectStore('encodingUses', { keyPath: 'key' });
  },
];

export async function openDatabase(): Promise<Database> {
  const database: Database = await openDB<Schema>('ebbline', MIGRATIONS.length, {
    upgrade: (opened, version) => MIGRATIONS.slice(version).forEach((migrate) => migrate(opened)),
    // An open tab must not keep a newer release from upgrading.
    blocking: () => database.close(),
  });
  return database;
}

function encodingsIn(database: Database): Shelf {
  const both = (): IDBPTransaction<Schema, ['encodings', 'encodingUses'], 'readwrite'> =>
    database.transaction(['encodings', 'encodingUses'], 'readwrite', { durability: 'relaxed' });
  const useOf = (key: string, { byteLength }: Float32Array): EncodingUse => ({
    key,
    bytes: byteLength,
    usedAt: Date.now(),
  });
  return {
    list: () => database.getAll('encodingUses'),
    async freeBytes() {
      const { quota = 0, usage = 0 } = await navigator.storage.estimate();
      return quota - usage;
    },
    async read(key) {
      try {
        const encoding = await database.get('encodings', key);
        if (encoding) await database.put('encodingUses', useOf(key, encoding));
        return encoding;
      } catch {
        // A browser keeps a large value in a file, which a cleaner may have removed.
        return undefined;
      }
    },
    async write(key, encoding) {
      const transaction = both();
      await Promise.all([
        transaction.objectStore('encodings').put(encoding, key),
        transaction.objectStore('encodingUses').put(useOf(key, encoding)),
        transaction.done,
      ]);
    },
    async remove(key) {
      const transaction = both();
      await Promise.all([
        transaction.objectStore('encodings').delete(key),
        transaction.objectStore('encodingUses').delete(key),
        transaction.done,
      ]);
    },
  };
}

export function responsesIn(database: Database): ResponseStore {
  return {
    async get(model, requests) {
      const { store } = database.transaction('responses');
      // An array sorts after every string. Most stages that are asked about have no response yet.
      if (!(await store.getKey(IDBKeyRange.bound([model], [model, []])))) return requests.map(() => undefined);
      return Promise.all(requests.map((request) => store.get([model, request])));
    },
    async put(model, responses) {
      const { store, done } = database.transaction('responses', 'readwrite');
      await Promise.all([...Array.from(responses, ([request, value]) => store.put(value, [model, request])), done]);
    },
    ...boundedEncodings(encodingsIn(database)),
    getDistance: (key) => database.get('distances', key),
    putDistance: async (key, distance) => void (await database.put('distances', distance, key)),
    getSpeed: (key) => database.get('state', `speed ${key}`) as Promise<StoredSpeed | undefined>,
    putSpeed: async (key, speed) => void (await database.put('state', speed, `speed ${key}`)),
  };
}

export async function saveResult(database: Database, summary: ResultSummary, file: Blob): Promise<void> {
  const transaction = database.transaction(['results', 'summaries'], 'readwrite');
  await Promise.all([
    transaction.objectStore('results').put(file, summary.id),
    transaction.objectStore('summaries').put(summary),
    transaction.done,
  ]);
}

export async function deleteResult(database: Database, id: string): Promise<void> {
  await database.delete('summaries', id);
  await database.delete('results', id);
}

/** The latest first. */
export async function listResults(database: Database): Promise<ResultSummary[]> {
  return (await database.getAll('summaries')).sort((a, b) => b.savedAt.localeCompare(a.savedAt));
}
