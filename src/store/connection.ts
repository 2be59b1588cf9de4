/** A connection to IndexedDB that reopens itself when the browser closes it, and turns failures into messages. */
import { openDB, type DBSchema, type IDBPDatabase, type IDBPTransaction, type StoreNames } from 'idb';
import { InputError, messageOf } from '../common/errors';

/** An upgrade creates the stores that are missing, so adding a store takes a new entry and a higher version. */
export interface Layout {
  name: string;
  version: number;
  stores: string[];
  /** Further stores, whose records hold their own key, and the field that holds it. */
  keyPaths?: Record<string, string>;
}

type Work<Schema extends DBSchema, T> = (database: IDBPDatabase<Schema>) => T | Promise<T>;

export interface ConnectionWatcher {
  /** The browser closed the connection, as it does when it clears the site's storage, or it discarded a damaged store. */
  onCleared?(): void;
  /** Opening waits for a tab of an older release, or has stopped waiting. */
  onBlocked?(isBlocked: boolean): void;
  /** Another tab wants to upgrade or delete the database, and waits until this resolves. */
  beforeYielding?(): Promise<unknown>;
}

export class NewerDatabaseError extends InputError {
  constructor() {
    super('A newer release of Ebbline has taken over this browser’s storage. Nothing is lost. Reload the page.');
  }
}

function asInputError(error: unknown): unknown {
  if (!(error instanceof DOMException)) return error;
  if (error.name === 'VersionError') return new NewerDatabaseError();
  return new InputError(
    error.name === 'QuotaExceededError'
      ? 'The browser’s storage is full. What was stored is kept. Free some under “Storage and Hub”, and try again.'
      : `The browser’s storage failed (${messageOf(error) || error.name}). Try again, or reload the page.`,
  );
}

export class Connection<Schema extends DBSchema> {
  private opening?: Promise<IDBPDatabase<Schema>>;
  /** Calling one of these fails a piece of work that is under way. */
  private readonly interrupts = new Set<(error: DOMException) => void>();

  constructor(
    private readonly layout: Layout,
    private readonly watcher: ConnectionWatcher = {},
  ) {}

  /**
   * `work` is done a second time if the browser closed the connection under it. A stored blob must be read inside it:
   * once the storage is cleared, Chromium never ends such a read.
   */
  async use<T>(work: Work<Schema, T>): Promise<T> {
    const opening = this.opened();
    try {
      return await this.attempt(opening, work).catch(async (error: unknown) => {
        // The browser aborts the transactions first, and tells of the closing in a later task.
        if (!(await opening.then(isClosed))) throw error;
        this.forget(opening);
        return this.attempt(this.opened(), work);
      });
    } catch (error) {
      throw asInputError(error);
    }
  }

  /** Makes all of `requests` or none. With `strict` durability the write also survives a power cut. */
  write<const Names extends StoreNames<Schema>[]>(
    stores: Names,
    requests: (transaction: IDBPTransaction<Schema, Names, 'readwrite'>) => Promise<unknown>[],
    durability: IDBTransactionDurability = 'relaxed',
  ): Promise<void> {
    return this.use(async (database) => {
      const transaction = database.transaction(stores, 'readwrite', { durability });
      await Promise.all([transaction.done, ...requests(transaction)]).catch((error: unknown) => {
        // Pending requests only say that they were aborted. The transaction says why.
        throw transaction.error ?? error;
      });
    });
  }

  /** Deletes a key, or a range of keys, from each of the stores. */
  delete(stores: StoreNames<Schema>[], key: string | IDBKeyRange): Promise<void> {
    return this.write(stores, (all) => stores.map((name) => all.objectStore(name).delete(key as IDBKeyRange)));
  }

  private attempt<T>(opening: Promise<IDBPDatabase<Schema>>, work: Work<Schema, T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.interrupts.add(reject);
      void opening
        .then(work)
        .then(resolve, reject)
        .finally(() => this.interrupts.delete(reject));
    });
  }

  private forget(opening: Promise<unknown>): void {
    if (this.opening === opening) this.opening = undefined;
  }

  private opened(): Promise<IDBPDatabase<Schema>> {
    if (this.opening) return this.opening;
    const { name, version, stores, keyPaths = {} } = this.layout;
    // This is async so that a browser that refuses storage gives a rejection and does not throw.
    const open = async (): Promise<IDBPDatabase<Schema>> =>
      openDB<Schema>(name, version, {
        upgrade: (database, _from, _to, _transaction, event) => {
          this.watcher.onBlocked?.(false);
          // Chromium discards a store that a crash has damaged, and says so only here.
          if ('dataLoss' in event && event.dataLoss === 'total') this.watcher.onCleared?.();
          for (const store of [...stores, ...Object.keys(keyPaths)] as StoreNames<Schema>[]) {
            if (database.objectStoreNames.contains(store)) continue;
            database.createObjectStore(store, { keyPath: keyPaths[store as string] });
          }
        },
        blocked: () => this.watcher.onBlocked?.(true),
        blocking: async () => {
          await this.watcher.beforeYielding?.();
          this.forget(opening);
          (await opening).close();
        },
        terminated: () => {
          this.forget(opening);
          for (const interrupt of this.interrupts) interrupt(new DOMException('it was cleared', 'AbortError'));
          this.interrupts.clear();
          this.watcher.onCleared?.();
        },
      });
    const opening = (this.opening = open());
    opening.catch(() => this.forget(opening));
    return opening;
  }
}

/** A connection has no flag to read, but a closed one refuses every transaction. */
function isClosed<Schema extends DBSchema>(database: IDBPDatabase<Schema>): boolean {
  try {
    database.transaction([...database.objectStoreNames]);
    return false;
  } catch {
    return true;
  }
}
