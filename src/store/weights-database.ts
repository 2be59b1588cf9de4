/** Downloads in IndexedDB, as chunks. They are only a cache, so they stay apart from what cannot be fetched again. */
import type { DBSchema, IDBPDatabase } from 'idb';
import { InputError } from '../common/errors';
import { groupBy } from '../common/groups';
import { sum } from '../common/numbers';
import { Connection, type ConnectionWatcher, type Migrations } from './connection';
import type { Download, DownloadKey, DownloadStore, HubListing } from './downloads';

interface Schema extends DBSchema {
  chunks: { key: [id: string, offset: number]; value: Blob };
  listings: { key: [repository: string, revision: string]; value: HubListing };
  /** The repository or the address that each download came from, by its id. */
  sources: { key: string; value: string };
}

const MIGRATIONS: Migrations<Schema> = [
  (database) => {
    database.createObjectStore('chunks');
    database.createObjectStore('listings');
  },
  (database) => void database.createObjectStore('sources'),
];

/** All that was downloaded from one place. */
export interface StoredSource {
  /** Empty where it is not known. */
  source: string;
  ids: string[];
  bytes: number;
}

export interface WeightsDatabase extends DownloadStore {
  list(): Promise<StoredSource[]>;
  remove(ids: readonly string[]): Promise<void>;
}

const chunksOf = (id: string): IDBKeyRange => IDBKeyRange.bound([id, 0], [id, Infinity]);

function remove(database: Connection<Schema>, ids: readonly string[]): Promise<void> {
  return database.write(['chunks', 'sources'], 'relaxed', (transaction) =>
    ids.flatMap((id) => [
      transaction.objectStore('chunks').delete(chunksOf(id)),
      transaction.objectStore('sources').delete(id),
    ]),
  );
}

function downloadIn(database: Connection<Schema>, { id, size, hub, source }: DownloadKey): Download {
  const origin = hub?.repository ?? source ?? '';
  /** A blob lasts only as long as the connection that gave it. */
  const whole = new WeakMap<IDBPDatabase<Schema>, Blob>();

  /** Two tabs may have cut the file at different places, so chunks can overlap. */
  async function stored(opened: IDBPDatabase<Schema>): Promise<Blob> {
    const { store } = opened.transaction('chunks');
    const [keys, blobs] = await Promise.all([store.getAllKeys(chunksOf(id)), store.getAll(chunksOf(id))]);
    const parts: Blob[] = [];
    let end = 0;
    for (const [index, [, offset]] of keys.entries()) {
      if (offset > end) break;
      parts.push(blobs[index]!.slice(end - offset));
      end += parts.at(-1)!.size;
    }
    const joined = new Blob(parts);
    if (end === size) whole.set(opened, joined);
    else whole.delete(opened);
    return joined;
  }

  async function discard(): Promise<void> {
    await database.use((opened) => whole.delete(opened));
    return remove(database, [id]);
  }

  /** A blob's bytes lie in a file of their own, which can go while its record stays. */
  async function read(start: number, end: number): Promise<Uint8Array<ArrayBuffer>> {
    const bytes = await database.use(async (opened) => {
      const part = (whole.get(opened) ?? (await stored(opened))).slice(start, end);
      return part.arrayBuffer().catch(() => undefined);
    });
    if (bytes?.byteLength === end - start) return new Uint8Array(bytes);
    await discard();
    throw new InputError(
      `The browser has lost its copy of ${origin || 'a download'}. Run again, and it is downloaded anew.`,
    );
  }

  return {
    storedBytes: async () => (await database.use(stored)).size,
    append: (offset, bytes) =>
      database.write(['chunks', 'sources'], 'relaxed', (transaction) => [
        transaction.objectStore('chunks').put(new Blob([bytes]), [id, offset]),
        transaction.objectStore('sources').put(origin, id),
      ]),
    read,
    discard,
  };
}

async function list(database: Connection<Schema>): Promise<StoredSource[]> {
  const [keys, blobs, ids, sources] = await database.use((opened) => {
    const transaction = opened.transaction(['chunks', 'sources']);
    const [chunks, sources] = [transaction.objectStore('chunks'), transaction.objectStore('sources')];
    return Promise.all([chunks.getAllKeys(), chunks.getAll(), sources.getAllKeys(), sources.getAll()]);
  });
  const sourceOf = new Map(ids.map((id, index) => [id, sources[index]!]));
  const chunks = keys.map(([id], index) => ({ id, bytes: blobs[index]!.size }));
  return Array.from(
    groupBy(chunks, ({ id }) => sourceOf.get(id) ?? ''),
    ([source, own]) => ({
      source,
      ids: [...new Set(own.map(({ id }) => id))],
      bytes: sum(own.map(({ bytes }) => bytes)),
    }),
  );
}

/** It connects at its first use, so a fault in it shows only where something is downloaded. */
export function openWeightsDatabase(watcher?: ConnectionWatcher): WeightsDatabase {
  const database = new Connection('ebbline-weights', MIGRATIONS, watcher);
  return {
    open: (key) => downloadIn(database, key),
    rememberListing: (repository, revision, listing) =>
      database.write(['listings'], 'relaxed', ({ store }) => [store.put(listing, [repository, revision])]),
    recallListing: (repository, revision) => database.use((opened) => opened.get('listings', [repository, revision])),
    list: () => list(database),
    remove: (ids) => remove(database, ids),
  };
}
