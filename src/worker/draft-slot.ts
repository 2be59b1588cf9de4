/** Each open tab keeps its draft in a record of its own. A tab that opens later takes over one that was left. */
import { readStates, type Database } from '../store/database';
import type { DraftState } from './draft';
import { takeLock } from './locks';

const FIRST = 'workspace';

export interface DraftSlot {
  /** Of its record in the database's `state`, and of the lock that is held for as long as the worker lives. */
  key: string;
  state?: DraftState;
}

/** The latest first. */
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
  // A copy leaves the run to the tab that has it.
  const state = stored[0] && { ...stored[0].state, unfinished: undefined };
  for (let number = 1; ; number++) {
    const key = number === 1 ? FIRST : `${FIRST} ${number}`;
    if (!stored.some((slot) => slot.key === key) && (await takeLock(key, false))) return { key, state };
  }
}
