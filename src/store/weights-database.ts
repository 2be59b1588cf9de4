/** Downloads in IndexedDB, as chunks. They have a database of their own because they can be fetched again. */
import type { DBSchema, IDBPDatabase } from 'idb';
import { InputError } from '../common/errors';
import { Connection, type ConnectionWatcher, type Layout } from './connection';
import type { Download, DownloadKey, DownloadStore, HubListing } from './downloads';
import { blobOf, bytesIn, storeFile, type StoredFile } from './stored-file';

interface Schema extends DBSchema {
  chunks: { key: [id: string, offset: number]; value: StoredFile };
  listings: { key: [repository: string, revision: string]; value: HubListing };
  /** The repository or the address that each download came from, by its id. */
  sources: { key: string; value: string };
}

const LAYOUT: Layout = { name: 'ebbline-weights', version: 2, stores: ['chunks', 'listings', 'sources'] };

export interface WeightsDatabase extends DownloadStore {
  chunks(): ReturnType<typeof allChunks>;
  remove(ids: readonly string[]): Promise<void>;
}

const chunksOf = (id: string): IDBKeyRange => IDBKeyRange.bound([id, 0], [id, Infinity]);

function remove(database: Connection<Schema>, ids: readonly string[]): Promise<void> {
  return database.write(['chunks', 'sources'], (transaction) =>
    ids.flatMap((id) => [
      transaction.objectStore('chunks').delete(chunksOf(id)),
      transaction.objectStore('sources').delete(id),
    ]),
  );
}

function downloadIn(database: Connection<Schema>, { id, size, source = '' }: DownloadKey): Download {
  /** The finished download, by connection: a blob is readable only while the connection that gave it is open. */
  let whole = new WeakMap<IDBPDatabase<Schema>, Blob>();

  /** Two tabs may have cut the file at different places, so chunks can overlap. */
  async function stored(opened: IDBPDatabase<Schema>): Promise<Blob> {
    const { store } = opened.transaction('chunks');
    const [keys, chunks] = await Promise.all([store.getAllKeys(chunksOf(id)), store.getAll(chunksOf(id))]);
    const parts: Blob[] = [];
    let end = 0;
    for (const [index, [, offset]] of keys.entries()) {
      if (offset > end) break;
      parts.push(blobOf(chunks[index]!).slice(end - offset));
      end += parts.at(-1)!.size;
    }
    const joined = new Blob(parts);
    if (end === size) whole.set(opened, joined);
    else whole.delete(opened);
    return joined;
  }

  function discard(): Promise<void> {
    whole = new WeakMap();
    return remove(database, [id]);
  }

  /** A blob's bytes lie in a file of their own, which can vanish while its record stays. */
  async function read(start: number, end: number): Promise<Uint8Array<ArrayBuffer>> {
    const bytes = await database.use(async (opened) => {
      const part = (whole.get(opened) ?? (await stored(opened))).slice(start, end);
      return part.arrayBuffer().catch(() => undefined);
    });
    if (bytes?.byteLength === end - start) return new Uint8Array(bytes);
    await discard();
    throw new InputError(`The browser has lost its copy of ${source}. Run again, and it is downloaded anew.`);
  }

  return {
    storedBytes: async () => (await database.use(stored)).size,
    append: (offset, bytes) =>
      storeFile(new Blob([bytes]), (chunk) =>
        database.write(['chunks', 'sources'], (transaction) => [
          transaction.objectStore('chunks').put(chunk, [id, offset]),
          transaction.objectStore('sources').put(source, id),
        ]),
      ),
    read,
    discard,
  };
}

function allChunks(database: Connection<Schema>): Promise<{ id: string; source: string; bytes: number }[]> {
  return database.use(async (opened) => {
    const transaction = opened.transaction(['chunks', 'sources']);
    const [chunks, sources] = [transaction.objectStore('chunks'), transaction.objectStore('sources')];
    const [keys, files] = await Promise.all([chunks.getAllKeys(), chunks.getAll()]);
    const origins = await Promise.all(keys.map(([id]) => sources.get(id)));
    return keys.map(([id], index) => ({ id, source: origins[index] ?? '', bytes: bytesIn(files[index]) }));
  });
}

/** The database is opened at its first use, so a failure shows only when something is downloaded. */
export function openWeightsDatabase(watcher?: ConnectionWatcher): WeightsDatabase {
  const database = new Connection<Schema>(LAYOUT, watcher);
  return {
    open: (key) => downloadIn(database, key),
    rememberListing: (repository, revision, listing) =>
      database.write(['listings'], ({ store }) => [store.put(listing, [repository, revision])]),
    recallListing: (repository, revision) => database.use((opened) => opened.get('listings', [repository, revision])),
    chunks: () => allChunks(database),
    remove: (ids) => remove(database, ids),
  };
}
