/** Stores a pass's responses while the next pass runs. A write starts at once, so the overlap puts no work at risk. */
import { InputError, isInputError, messageOf } from '../common/errors';
import type { ResponseStore, StoredResponse } from '../store/responses';

/** A full disk is no fault of the device. */
function blameStore(error: unknown): never {
  throw isInputError(error)
    ? error
    : new InputError(`responses cannot be stored (${messageOf(error)}). Free some space.`);
}

export class Keeper {
  private writing: Promise<void> = Promise.resolve();

  constructor(private readonly store: Pick<ResponseStore, 'put'>) {}

  /** Resolves once the write before this one is done, so the model is never more than a pass ahead of the store. */
  async keep(modelKey: string, responses: ReadonlyMap<string, StoredResponse>): Promise<void> {
    // A failure is not stored, so that the next run tries again.
    const lasting = new Map([...responses].filter(([, { response }]) => response.kind !== 'failure'));
    if (lasting.size === 0) return;
    const earlier = this.writing;
    this.writing = Promise.all([earlier, this.store.put(modelKey, lasting).catch(blameStore)]).then(() => undefined);
    // It is thrown by whichever call comes next.
    this.writing.catch(() => undefined);
    await earlier;
  }

  /** Resolves once all is stored. */
  flush(): Promise<void> {
    return this.writing;
  }
}
