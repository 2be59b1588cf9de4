/** Opens the page's databases, and says when they cannot be relied on. */
import { NewerDatabaseError, type ConnectionWatcher } from '../store/connection';
import { openDatabase, type Database } from '../store/database';
import { openWeightsDatabase, type WeightsDatabase } from '../store/weights-database';

export type StorageTrouble = 'refused' | 'newer' | 'blocked' | 'cleared' | 'unsaved';

export interface Stores {
  database: Database;
  weights: WeightsDatabase;
}

/** A newer release in another tab may upgrade the databases only once `runEnded` has resolved. */
export async function openStores(
  onTrouble: (trouble: StorageTrouble | undefined) => void,
  runEnded: () => Promise<unknown>,
): Promise<Stores> {
  const watcher: ConnectionWatcher = {
    onCleared: () => onTrouble('cleared'),
    onBlocked: (isBlocked) => onTrouble(isBlocked ? 'blocked' : undefined),
    beforeYielding: runEnded,
  };
  const database = await openDatabase(watcher).catch(async (error: unknown) => {
    onTrouble(error instanceof NewerDatabaseError ? 'newer' : 'refused');
    // From here on this worker's IndexedDB lies in memory, and what is on disk stays untouched.
    await import('fake-indexeddb/auto');
    return openDatabase();
  });
  return { database, weights: openWeightsDatabase(watcher) };
}
