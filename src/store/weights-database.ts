/** Downloads in IndexedDB, as chunks. They are only a cache, so they stay apart from what cannot be fetched again. */
import { openDB, type DBSchema, type IDBPDatabase } from 'idb';
import type { Download, DownloadKey, DownloadStore, HubListing } from './downloads';

interface Schema extends DBSchema {
  chunks: { key: [id: string, offset: number]; value: Blob };
  listings: { key: [repository: string, revision: string]; value: HubListing };
}

function downloadIn(database: IDBPDatabase<Schema>, { id, size }: DownloadKey): Download {
  const chunks = IDBKeyRange.bound([id, 0], [id, Infinity]);
  let whole: Blob | undefined;

  /** Two tabs may have cut the file at different places, so chunks can overlap. */
  async function stored(): Promise<Blob> {
    if (whole) return whole;
    const { store } = database.transaction('chunks');
    const [keys, blobs] = await Promise.all([store.getAllKeys(chunks), store.getAll(chunks)]);
    const parts: Blob[] = [];
    let end = 0;
    for (const [index, [, offset]] of keys.entries()) {
      if (offset > end) break;
      parts.push(blobs[index]!.slice(end - offset));
      end += parts.at(-1)!.size;
    }
    const joined = new Blob(parts);
    if (end === size) whole = joined;
    return joined;
  }

  return {
    storedBytes: async () => (await stored()).size,
    append: async (offset, bytes) => void (await database.put('chunks', new Blob([bytes]), [id, offset])),
    read: async (start, end) => new Uint8Array(await (await stored()).slice(start, end).arrayBuffer()),
    discard: () => database.delete('chunks', chunks),
  };
}

export async function openWeightsDatabase(): Promise<DownloadStore> {
  const database: IDBPDatabase<Schema> = await openDB<Schema>('ebbline-weights', 1, {
    upgrade(opened) {
      opened.createObjectStore('chunks');
      opened.createObjectStore('listings');
    },
    blocking: () => database.close(),
  });
  return {
    open: (key) => downloadIn(database, key),
    rememberListing: async (repository, revision, listing) =>
      void (await database.put('listings', listing, [repository, revision])),
    recallListing: (repository, revision) => database.get('listings', [repository, revision]),
  };
}
