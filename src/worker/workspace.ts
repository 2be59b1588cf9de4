/** Holds the draft under edit, and finds the file or folder behind each of its references. */
import type { DroppedFolder } from '../data/drop';
import { blobFile, type Folder, type SourceFile, type Sources } from '../data/files';
import { hubFolder } from '../data/remote/hub';
import { datasetReference, hubReference, isUrl, lessonPath } from '../data/references';
import type { ServerClient } from '../data/served';
import { combineSources, type LocalFiles } from '../data/sources';
import { checkFormat } from '../data/tables/formats';
import { checkSize } from '../common/limits';
import type { FolderCache } from '../run/stages/folders';
import { noticesOf, type FolderNote } from '../models/trainer/trainer-folder';
import { isSame } from '../common/same';
import { readBlob, saveDataSet, type Database } from '../store/database';
import type { DownloadStore } from '../store/downloads';
import { emptyStudy } from '../study/edit';
import { dataReferences, folderReferences, type Study } from '../study/study';
import { draftOf, newDraft, type Draft, type DraftState } from './draft';
import type { DroppedImages } from './drops/dropped-images';
import { EarlierDrafts, type DraftSlot } from './stored-drafts';
import type { HubAccess } from './hub-access';
import { holdsOwnPart } from './stamps';

export interface Need {
  reference: string;
  kind: 'folder' | 'file';
}

/** The reference that the user chose files for. */
export type Choice = Need | { reference: string; kind: 'images' };

export interface WorkspaceOptions {
  database: Database;
  downloads: DownloadStore;
  access: HubAccess;
  lessons: LocalFiles;
  server?: ServerClient;
  servedStudy?: Study;
  /** Called when a change could not be stored. The change still holds while the tab is open. */
  onUnstored(): void;
}

export class Workspace implements LocalFiles {
  readonly openStages: FolderCache = new Map();
  readonly earlier: EarlierDrafts;
  sources!: Sources;
  /** The other drafts whose checkpoints and images this tab still has, the latest first. */
  private held: Draft[] = [];
  /** The drafts that were replaced since the last save. */
  private replaced: Draft[] = [];
  private queue: Promise<unknown> = Promise.resolve();

  private constructor(
    public current: Draft,
    private readonly key: string,
    private readonly options: WorkspaceOptions,
  ) {
    this.earlier = new EarlierDrafts(options.database);
    this.forgetOpened();
  }

  static open({ key, state: stored }: DraftSlot, options: WorkspaceOptions): Workspace {
    const { servedStudy } = options;
    const served = newDraft(servedStudy ?? emptyStudy(), servedStudy);
    const workspace = new Workspace(stored ? draftOf(stored) : served, key, options);
    if (stored && servedStudy && !isSame(stored.origin, servedStudy)) {
      // A served study that was never edited is still in its file, so it need not be set aside.
      if (isSame(stored.draft, stored.origin) && stored.usesServedFiles) workspace.current = served;
      else workspace.switchTo(served);
    }
    const { state } = workspace;
    state.resultId ??= state.unfinished?.id;
    // The file on disk may have been edited since one was dropped in its place.
    for (const reference of state.data.keys()) if (workspace.isServed(reference)) state.data.delete(reference);
    return workspace;
  }

  get state(): DraftState {
    return this.current.state;
  }

  get folders(): Map<string, DroppedFolder> {
    return this.current.folders;
  }

  get images(): DroppedImages {
    return this.current.images;
  }

  /** Every draft whose checkpoints and images this tab still has. */
  get atHand(): Draft[] {
    return [...new Set([this.current, ...this.held])];
  }

  hold(draft: Draft): void {
    this.held = [...new Set([draft, ...this.held])];
  }

  /** Drops, edits and runs take turns, so that none works on a draft that another is changing. */
  inTurn<T>(work: () => Promise<T>): Promise<T> {
    const turn = this.queue.then(work);
    this.queue = turn.catch(() => undefined);
    return turn;
  }

  /** Forgets the opened checkpoints and the cached data sets, since their files or their server may have changed. */
  forgetOpened(): void {
    this.openStages.clear();
    const { lessons, downloads, access } = this.options;
    const sources = combineSources(this, lessons, (reference) => hubFolder(reference, access.hub), downloads);
    // An address that was shared without its key is supplied as a file.
    const file: Sources['file'] = async (reference) =>
      (isUrl(reference) && (await this.dataSet(reference))) || sources.file(reference);
    this.sources = { ...sources, file };
  }

  async save(change: Partial<DraftState> = {}): Promise<void> {
    const state = Object.assign(this.state, change, { savedAt: Date.now() });
    for (const draft of this.replaced) if (draft !== this.current) await this.earlier.setAside(draft, state);
    this.replaced = [];
    await this.earlier.saveWith(this.key, state).catch(this.options.onUnstored);
  }

  /** The replaced draft is set aside at the next save. */
  switchTo(draft: Draft): void {
    if (draft === this.current) return;
    const { origin } = this.state;
    const served = this.options.servedStudy ?? origin;
    // Under another served study, the same paths are other files.
    draft.state.usesServedFiles &&= isSame(draft.state.origin, served);
    draft.state.origin = served;
    this.replaced.push(this.current);
    this.hold(this.current);
    this.current = draft;
    this.forgetOpened();
  }

  /** Another study's `./data.csv` is another file, so nothing carries over. */
  startOver(study: Study): void {
    this.switchTo(newDraft(study, this.options.servedStudy ?? this.state.origin));
  }

  bindFolder(reference: string, folder: DroppedFolder): void {
    this.folders.set(reference, folder);
    this.openStages.clear();
  }

  /** The file is written even if it is on record, since the browser may have lost the stored copy. */
  async bindData(reference: string, file: SourceFile): Promise<void> {
    const [{ state }, hash] = [this, await this.writeDataSet(file)];
    const before = state.data.get(reference) ?? state.expected.get(reference)?.[0]?.sha256 ?? hash;
    if (before !== hash) state.resultId = undefined;
    state.data.set(reference, hash);
  }

  async keepDataSet(file: SourceFile): Promise<void> {
    if (!(await this.hasDataSet(await file.sha256()))) await this.writeDataSet(file);
  }

  /** A data file may have been freed or evicted, and is then needed again. */
  async forgetLostData(): Promise<void> {
    const { data } = this.state;
    for (const [reference, hash] of data) {
      if (!(await this.hasDataSet(hash)) && data.get(reference) === hash) data.delete(reference);
    }
  }

  /** Binds each checkpoint of the last run to the folder with its content, under any name. Returns those folders. */
  async bindByContent(candidates: readonly DroppedFolder[]): Promise<Set<DroppedFolder>> {
    const taken = new Set<DroppedFolder>();
    for (const reference of this.localFolders()) {
      const [stamps = [], bound] = [this.state.expected.get(reference), this.folders.get(reference)];
      if (bound && (await holdsOwnPart(bound, stamps))) continue;
      for (const folder of candidates) {
        if (!(await holdsOwnPart(folder, stamps))) continue;
        this.bindFolder(reference, folder);
        taken.add(folder);
        break;
      }
    }
    return taken;
  }

  /** Says what was skipped in the trainers' folders that the draft's stages come from. */
  async folderNotices(sentencesOf = noticesOf): Promise<string[]> {
    const { draft, notes = [], usesServedFiles } = this.state;
    const { server, servedStudy } = this.options;
    const served = server && servedStudy && usesServedFiles ? ((await server.notes()) as FolderNote[]) : [];
    return sentencesOf([...served, ...notes], draft);
  }

  missing(): string[] {
    return this.needs().map(({ reference }) => reference);
  }

  /** Lists what the draft names and the page does not have. */
  needs(): Need[] {
    const { draft, data } = this.state;
    const isLocal = (reference: string): boolean =>
      reference !== '' && !isUrl(reference) && !lessonPath(reference) && !this.isServed(reference);
    return [
      ...this.localFolders()
        .filter((reference) => isLocal(reference) && !this.folders.has(reference))
        .map((reference): Need => ({ reference, kind: 'folder' })),
      ...dataReferences(draft)
        .filter((reference) => isLocal(reference) && !data.has(reference))
        .map((reference): Need => ({ reference, kind: 'file' })),
    ];
  }

  async folder(reference: string): Promise<Folder | undefined> {
    return this.folders.get(reference) ?? this.serverOf(reference)?.folder(reference);
  }

  async file(reference: string): Promise<SourceFile | undefined> {
    return (await this.dataSet(reference)) ?? this.images.file(reference) ?? this.serverOf(reference)?.file(reference);
  }

  absent(_: string, kind: 'folder' | 'file'): string {
    return `the page does not have this ${kind}. Drop it here.`;
  }

  private async dataSet(reference: string): Promise<SourceFile | undefined> {
    const hash = this.state.data.get(reference);
    const blob = hash && (await readBlob(this.options.database, 'datasets', hash));
    return blob ? blobFile(reference, blob) : undefined;
  }

  async hasDataSet(hash: string): Promise<boolean> {
    return (await this.options.database.use((opened) => opened.getKey('datasets', hash))) !== undefined;
  }

  private async writeDataSet(file: SourceFile): Promise<string> {
    checkFormat(file.label);
    checkSize(file, 'text');
    const [hash, blob] = [await file.sha256(), new Blob([await file.read(0, file.size)])];
    await saveDataSet(this.options.database, hash, file.label.replace(/^\.\//, ''), blob);
    return hash;
  }

  private localFolders(): string[] {
    return folderReferences(this.state.draft).filter((reference) => !isUrl(reference) && !hubReference(reference));
  }

  private serverOf(reference: string): ServerClient | undefined {
    const isOnServer = this.state.usesServedFiles || hubReference(reference) || datasetReference(reference);
    return isOnServer ? this.options.server : undefined;
  }

  isServed(reference: string): boolean {
    const study = this.state.usesServedFiles && this.options.servedStudy;
    return !!study && [...folderReferences(study), ...dataReferences(study)].includes(reference);
  }
}
