/** Each open tab keeps its draft in a record of its own. A tab that opens later takes over an abandoned one. */
import { readStates, type Database } from '../store/database';
import type { DraftState } from './draft';
import { takeLock } from './locks';

const FIRST = 'workspace';

export interface DraftSlot {
  /** Names the draft's record in the database, and the lock that the worker holds for as long as it lives. */
  key: string;
  state?: DraftState;
}

/** The latest comes first. */
async function storedSlots(database: Database): Promise<Required<DraftSlot>[]> {
  return (await readStates<DraftState>(database, FIRST))
    .map(([key, state]) => ({ key, state }))
    .sort((a, b) => (b.state.savedAt ?? 0) - (a.state.savedAt ?? 0));
}

/** `own` is the key that this tab had before a reload. */
export async function claimSlot(database: Database, own: string | undefined): Promise<DraftSlot> {
  const stored = await storedSlots(database);
  for (const { key, state } of stored.toSorted((a, b) => Number(b.key === own) - Number(a.key === own))) {
    // Its last holder may have written to it while this tab waited.
    if (await takeLock(key, key === own || state.unfinished !== undefined))
      return (await storedSlots(database)).find((slot) => slot.key === key) ?? { key };
  }
  // Every record is taken, so this tab starts from a copy of the latest. An unfinished run stays with its own tab.
  const state = stored[0] && { ...stored[0].state, unfinished: undefined };
  for (let number = 1; ; number++) {
    const key = number === 1 ? FIRST : `${FIRST} ${number}`;
    if (!stored.some((slot) => slot.key === key) && (await takeLock(key, false))) return { key, state };
  }
}
