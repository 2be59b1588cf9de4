/** Opens the page's databases, and says when they cannot be relied on. */
import { NewerDatabaseError, type ConnectionWatcher } from '../store/connection';
import { openDatabase, type Database } from '../store/database';
import { openWeightsDatabase, type WeightsDatabase } from '../store/weights-database';

export type StorageTrouble = 'refused' | 'newer' | 'blocked' | 'cleared' | 'unsaved';

/** Several troubles can stand at once, and the end of one says nothing of the others. */
export type TroubleListener = (trouble: StorageTrouble, isPresent: boolean) => void;

export interface Stores {
  database: Database;
  weights: WeightsDatabase;
}

/** A newer release in another tab may upgrade the databases only once `runEnded` has resolved. */
export async function openStores(onTrouble: TroubleListener, runEnded: () => Promise<unknown>): Promise<Stores> {
  const watcher: ConnectionWatcher = {
    onCleared: () => onTrouble('cleared', true),
    onBlocked: (isBlocked) => onTrouble('blocked', isBlocked),
    beforeYielding: runEnded,
  };
  const database = await openDatabase(watcher).catch(async (error: unknown) => {
    onTrouble(error instanceof NewerDatabaseError ? 'newer' : 'refused', true);
    // From here on this worker's IndexedDB lies in memory, and what is on disk stays untouched.
    await import('fake-indexeddb/auto');
    return openDatabase();
  });
  return { database, weights: openWeightsDatabase(watcher) };
}
