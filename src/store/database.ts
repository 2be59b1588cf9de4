/** What the page keeps: data sets, responses, results and the study being edited. Weights have a database of their own. */
import { openDB, type DBSchema, type IDBPDatabase } from 'idb';
import type { ResponseStore, StoredDistance, StoredResponse } from './responses';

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
  /** Result files as they are exported, so that one reader serves both. */
  results: { key: string; value: Blob };
  summaries: { key: string; value: ResultSummary };
  /** What the page needs in order to reopen where it was. */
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
];

export async function openDatabase(): Promise<Database> {
  const database: Database = await openDB<Schema>('ebbline', MIGRATIONS.length, {
    upgrade: (opened, version) => MIGRATIONS.slice(version).forEach((migrate) => migrate(opened)),
    // An open tab must not keep a newer release from upgrading.
    blocking: () => database.close(),
  });
  return database;
}

export function responsesIn(database: Database): ResponseStore {
  return {
    get(model, requests) {
      const { store } = database.transaction('responses');
      return Promise.all(requests.map((request) => store.get([model, request])));
    },
    async put(model, responses) {
      const { store, done } = database.transaction('responses', 'readwrite');
      await Promise.all([...Array.from(responses, ([request, value]) => store.put(value, [model, request])), done]);
    },
    getDistance: (key) => database.get('distances', key),
    putDistance: async (key, distance) => void (await database.put('distances', distance, key)),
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
