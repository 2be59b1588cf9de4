/** Where drafts are stored: one record for each open tab, and one for each draft that was set aside. */
import { InputError } from '../common/errors';
import { shortHash } from '../common/hash';
import { readState, readStates, writeStates, type Database } from '../store/database';
import { titleOf } from '../study/study';
import { summaryOf } from './archive';
import { draftOf, isEmpty, type Draft, type DraftState } from './draft';
import { takeLock } from './locks';

const SLOT_PREFIX = 'workspace';
const EARLIER_PREFIX = 'earlier draft ';

export interface DraftSlot {
  /** Names the tab's record, and the lock that its worker holds for as long as it lives. */
  key: string;
  state?: DraftState;
}

/** Takes over a record that no open tab holds, or else makes one. `own` is this tab's key from before a reload. */
export async function claimSlot(database: Database, own: string | undefined): Promise<DraftSlot> {
  const stored = await readStates<DraftState>(database, SLOT_PREFIX);
  stored.sort(([, a], [, b]) => (b.savedAt ?? 0) - (a.savedAt ?? 0));
  for (const [key, { unfinished }] of stored.toSorted(([a], [b]) => Number(b === own) - Number(a === own))) {
    // The record is read again, since its last holder may have written to it while this tab waited.
    if (await takeLock(key, key === own || !!unfinished)) return { key, state: await readState(database, key) };
  }
  // This tab starts from a copy of the latest draft. An unfinished run stays with its own tab.
  const state = stored[0] && { ...stored[0][1], unfinished: undefined };
  for (let number = 1; ; number++) {
    const key = number === 1 ? SLOT_PREFIX : `${SLOT_PREFIX} ${number}`;
    if (!stored.some(([taken]) => taken === key) && (await takeLock(key, false))) return { key, state };
  }
}

export interface DraftSummary {
  key: string;
  title: string;
  savedAt: string;
  stages: number;
  tasks: number;
}

/** Equal drafts share a key, so one that is set aside twice is listed once. */
const keyOf = async ({ draft, data }: DraftState): Promise<string> =>
  EARLIER_PREFIX + (await shortHash([draft, [...data]]));

/** The drafts that were set aside. They are stored until the user reopens or deletes them. */
export class EarlierDrafts {
  /** The drafts that this tab has set aside, which still have their checkpoints and images. */
  private readonly listed = new Map<string, Draft>();
  /** The records to write, or to delete where undefined. They wait here while the store is full. */
  private readonly unsaved = new Map<string, DraftState | undefined>();

  constructor(private readonly database: Database) {}

  /** A draft whose study a stored result has can be reopened from there, so it is not listed. */
  async setAside(draft: Draft, successor: DraftState): Promise<void> {
    const { state } = draft;
    const isInResult = state.resultId && (await summaryOf(this.database, state.resultId));
    // Dropped folders of one name may hold different weights, so a draft with any gets a key of its own.
    const holdsDrops = draft.folders.size > 0 || !draft.images.isEmpty;
    const key = (await keyOf(state)) + (holdsDrops ? crypto.randomUUID() : '');
    const isRepeat = key === (await keyOf(successor));
    if (isEmpty(state.draft) || isInResult || isRepeat) return;
    state.unfinished = undefined;
    this.listed.set(key, draft);
    this.unsaved.set(key, state);
  }

  /** Writes them in one transaction with the draft under edit, so that closing the tab cannot lose a draft. */
  async saveWith(key: string, state: DraftState): Promise<void> {
    const written = [...this.unsaved];
    await writeStates(this.database, [...written, [key, state]]);
    for (const [own, value] of written) if (this.unsaved.get(own) === value) this.unsaved.delete(own);
  }

  /** The latest comes first. */
  async list(): Promise<DraftSummary[]> {
    const summaries = Array.from(await this.states(), ([key, { draft, savedAt = 0 }]) => ({
      key,
      title: titleOf(draft) || draft.tasks.map(({ name }) => name).join(', '),
      savedAt: new Date(savedAt).toISOString(),
      stages: draft.stages.length,
      tasks: draft.tasks.length,
    }));
    return summaries.sort((a, b) => b.savedAt.localeCompare(a.savedAt));
  }

  /** The draft's record is deleted at the next save. */
  async take(key: string): Promise<Draft> {
    const state = (await this.states()).get(key);
    if (!state) throw new InputError('Another tab has reopened or deleted this study. Reload the page.');
    const draft = this.listed.get(key) ?? draftOf(state);
    this.listed.delete(key);
    this.unsaved.set(key, undefined);
    return draft;
  }

  /** Writes nothing else, since a browser allows only deletions once the quota is used up. */
  async delete(key: string): Promise<void> {
    await writeStates(this.database, [[key, undefined]]);
    this.listed.delete(key);
    this.unsaved.delete(key);
  }

  private async states(): Promise<Map<string, DraftState>> {
    const stored = await readStates<DraftState>(this.database, EARLIER_PREFIX);
    const all = [...new Map([...stored, ...this.unsaved])];
    return new Map(all.filter((entry): entry is [string, DraftState] => entry[1] !== undefined));
  }
}
