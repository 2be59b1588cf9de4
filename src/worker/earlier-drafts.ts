/** The drafts that gave way to another. They are stored until the user takes them up or deletes them. */
import { InputError } from '../common/errors';
import { shortHash } from '../common/hash';
import { readStates, writeStates, type Database } from '../store/database';
import { titleOf } from '../study/study';
import { draftOf, isEmpty, type Draft, type DraftState } from './draft';

const PREFIX = 'earlier draft ';

export interface DraftSummary {
  key: string;
  title: string;
  savedAt: string;
  stages: number;
  tasks: number;
}

/** Equal drafts share a key, so one that is set aside twice is listed once. Folders of one name need not be equal. */
const keyOf = async ({ draft, data }: DraftState): Promise<string> => PREFIX + (await shortHash([draft, [...data]]));

export class EarlierDrafts {
  /** Those that this tab has set aside, with their checkpoints and images. The latest first. */
  atHand: Draft[] = [];
  private readonly listed = new Map<string, Draft>();
  /** The records to write, or to delete where undefined. They wait here while the store is full. */
  private readonly unsaved = new Map<string, DraftState | undefined>();

  constructor(private readonly database: Database) {}

  /** A draft that a stored result has is taken up from there, and is not listed twice. */
  async setAside(draft: Draft, successor: DraftState): Promise<void> {
    const { state } = draft;
    this.hold(draft);
    const isInResult =
      state.resultId &&
      (await this.database.use((opened) => opened.getKey('summaries', state.resultId!)).catch(() => {}));
    const holdsDrops = draft.folders.size > 0 || !draft.images.isEmpty;
    const key = (await keyOf(state)) + (holdsDrops ? crypto.randomUUID() : '');
    const isRepeat = key === (await keyOf(successor));
    if (isEmpty(state.draft) || isInResult || isRepeat) return;
    state.unfinished = undefined;
    this.listed.set(key, draft);
    this.unsaved.set(key, state);
  }

  hold(draft: Draft): void {
    this.atHand = [draft, ...this.atHand.filter((other) => other !== draft)];
  }

  /** In one transaction with the draft under edit, so that a closed tab cannot lose one of them. */
  async saveWith(key: string, state: DraftState): Promise<void> {
    const written = [...this.unsaved];
    await writeStates(this.database, [...written, [key, state]]);
    for (const [own, value] of written) if (this.unsaved.get(own) === value) this.unsaved.delete(own);
  }

  /** The latest first. */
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

  /** Its record goes with the next save. */
  async take(key: string): Promise<Draft> {
    const state = (await this.states()).get(key);
    if (!state) throw new InputError('Another tab has taken up or deleted this study. Reload the page.');
    const draft = this.listed.get(key) ?? draftOf(state);
    this.listed.delete(key);
    this.unsaved.set(key, undefined);
    return draft;
  }

  /** It only deletes, which a browser allows when the quota is used up. */
  async delete(key: string): Promise<void> {
    await writeStates(this.database, [[key, undefined]]);
    this.listed.delete(key);
    this.unsaved.delete(key);
  }

  private async states(): Promise<Map<string, DraftState>> {
    const stored = await readStates<DraftState>(this.database, PREFIX);
    const all = [...new Map([...stored, ...this.unsaved])];
    return new Map(all.filter((entry): entry is [string, DraftState] => entry[1] !== undefined));
  }
}
