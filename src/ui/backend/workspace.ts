/** The study under edit, with the files behind its references. All but dropped checkpoints outlives the tab. */
import { hasContent, type DroppedFolder } from '../../data/drop';
import { blobFile, type FileStamp, type Folder, type SourceFile, type Sources } from '../../data/files';
import { hubFolder } from '../../data/hub';
import { datasetReference, hubReference, isUrl, lessonPath } from '../../data/references';
import type { ServerClient } from '../../data/served';
import { combineSources, type LocalFiles } from '../../data/sources';
import { checkFormat } from '../../data/tables/formats';
import { checkSize } from '../../limits';
import { BORROWED_FILES } from '../../run/borrowed-files';
import type { OpenStages } from '../../run/plan';
import type { Provenance } from '../../run/result';
import { noticesOf, type FolderNote } from '../../run/trainer-folder';
import { readBlob, writeState, type Database } from '../../store/database';
import type { DownloadStore } from '../../store/downloads';
import { emptyStudy } from '../../study/edit';
import { dataReferences, folderReferences, type Study } from '../../study/study';
import type { DraftSlot } from './draft-slot';
import { DroppedImages } from './dropped-images';
import type { HubAccess } from './hub-access';

/** Kept in the database's `state`, so its fields are a stored format. */
export interface WorkspaceState {
  draft: Study;
  /** The served study that the draft began as. */
  origin?: Study;
  /** Whether the draft's paths mean the served study's files. Another study may use the same names for others. */
  usesServedFiles: boolean;
  /** The hash of the data set behind each reference. */
  data: Map<string, string>;
  /** What each reference held when this study was last run. */
  expected: Map<string, FileStamp[]>;
  /** Of the trainers' folders that were dropped. */
  notes?: FolderNote[];
  /** A run that has not ended. It resumes unasked only if it made progress, so that a crash cannot repeat forever. */
  unfinished?: { id: string; shouldResume: boolean };
  /** In milliseconds since 1970. */
  savedAt?: number;
}

export interface Need {
  reference: string;
  kind: 'folder' | 'file';
}

export interface Surroundings {
  database: Database;
  downloads: DownloadStore;
  access: HubAccess;
  lessons: LocalFiles;
  server?: ServerClient;
  servedStudy?: Study;
  /** A change that could not be stored still holds while the tab is open. */
  onUnstored(): void;
}

export const isSameStudy = (a: Study | undefined, b: Study | undefined): boolean =>
  JSON.stringify(a) === JSON.stringify(b);

function freshState(draft: Study, origin: Study | undefined): WorkspaceState {
  return { draft, origin, usesServedFiles: isSameStudy(draft, origin), data: new Map(), expected: new Map() };
}

/** The content of each reference that a run read. */
export function stampsOf({ stages, tasks }: Provenance): Map<string, FileStamp[]> {
  const data = tasks.flatMap(({ data, shotData }) => (shotData ? [data, shotData] : [data]));
  return new Map([
    ...stages.flatMap(({ sources }) =>
      sources.map(({ reference, files }): [string, FileStamp[]] => [reference, files]),
    ),
    ...data.map(({ name, size, sha256 }): [string, FileStamp[]] => [name, [{ name, size, sha256 }]]),
  ]);
}

/** A checkpoint's stamps include the files that it borrowed from its trainer's folder or its base. */
function holdsOwnPart(folder: Folder, stamps: readonly FileStamp[]): Promise<boolean> {
  const isBorrowed = ({ name }: FileStamp): boolean => BORROWED_FILES.includes(name) && !folder.names.includes(name);
  return hasContent(
    folder,
    stamps.filter((stamp) => !isBorrowed(stamp)),
  );
}

export class Workspace implements LocalFiles {
  readonly folders = new Map<string, DroppedFolder>();
  readonly images = new DroppedImages();
  readonly openStages: OpenStages = new Map();
  sources!: Sources;

  private constructor(
    public state: WorkspaceState,
    private readonly key: string,
    private readonly around: Surroundings,
  ) {
    this.forgetOpened();
  }

  /** What was opened may have changed, or belong to a server that is gone. Data sets are remembered by their sources. */
  forgetOpened(): void {
    this.openStages.clear();
    const { lessons, downloads, access } = this.around;
    this.sources = combineSources(this, lessons, (reference) => hubFolder(reference, access.hub), downloads);
  }

  static open({ key, state: stored }: DraftSlot, around: Surroundings): Workspace {
    const { servedStudy } = around;
    const isCurrent = stored && (!servedStudy || isSameStudy(stored.origin, servedStudy));
    const state = isCurrent ? stored : freshState(servedStudy ?? emptyStudy(), servedStudy);
    const workspace = new Workspace(state, key, around);
    // The file on disk may have been edited since one was dropped in its place.
    for (const reference of workspace.state.data.keys())
      if (workspace.isServed(reference)) workspace.state.data.delete(reference);
    return workspace;
  }

  async save(change: Partial<WorkspaceState> = {}): Promise<void> {
    Object.assign(this.state, change, { savedAt: Date.now() });
    await writeState(this.around.database, this.key, this.state).catch(this.around.onUnstored);
  }

  /** Another study's `./data.csv` is another file, so nothing carries over. */
  startOver(draft: Study): void {
    this.images.clear();
    this.begin(draft);
  }

  private begin(draft: Study): void {
    this.state = freshState(draft, this.state.origin);
    this.folders.clear();
    this.openStages.clear();
  }

  /** Takes up a result's study, with whatever of its files is still at hand. */
  async adopt(study: Study, provenance: Provenance): Promise<void> {
    const [atHand, { data, notes }] = [[...this.folders.values()], this.state];
    this.begin(study);
    this.state.expected = stampsOf(provenance);
    this.state.notes = notes;
    // What was run is known by its content, so served files that differ will show.
    this.state.usesServedFiles = true;
    await this.bindByContent(atHand);
    for (const reference of dataReferences(study)) {
      const hash = this.state.expected.get(reference)?.[0]?.sha256 ?? data.get(reference);
      if (hash && !this.isServed(reference) && (await this.hasDataSet(hash))) {
        this.state.data.set(reference, hash);
      }
    }
  }

  bindFolder(reference: string, folder: DroppedFolder): void {
    this.folders.set(reference, folder);
    this.openStages.clear();
  }

  /** It is written even if it is stored, since a drop is how a copy that the browser has lost comes back. */
  async bindData(reference: string, file: SourceFile): Promise<void> {
    this.state.data.set(reference, await this.writeDataSet(file));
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

  /** Gives each awaited checkpoint the folder that has its content, whatever its name now. Returns those taken. */
  async bindByContent(candidates: readonly DroppedFolder[]): Promise<Set<DroppedFolder>> {
    const taken = new Set<DroppedFolder>();
    for (const reference of this.localFolders()) {
      const [stamps = [], bound] = [this.state.expected.get(reference), this.folders.get(reference)];
      if (bound && (await holdsOwnPart(bound, stamps).catch(() => false))) continue;
      for (const folder of candidates) {
        if (!(await holdsOwnPart(folder, stamps))) continue;
        this.bindFolder(reference, folder);
        taken.add(folder);
        break;
      }
    }
    return taken;
  }

  /** What was passed over in the trainers' folders that the draft's stages come from. */
  async folderNotices(): Promise<string[]> {
    const { draft, notes = [], usesServedFiles } = this.state;
    const { server, servedStudy } = this.around;
    const served = server && servedStudy && usesServedFiles ? ((await server.notes()) as FolderNote[]) : [];
    return noticesOf([...served, ...notes], draft);
  }

  /** What the draft names and the page does not have. */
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
    const hash = this.state.data.get(reference);
    const blob = hash && (await readBlob(this.around.database, 'datasets', hash));
    return blob
      ? blobFile(reference, blob)
      : (this.images.file(reference) ?? this.serverOf(reference)?.file(reference));
  }

  absent(_: string, kind: Need['kind']): string {
    return `the page does not have this ${kind}. Drop it here.`;
  }

  private async hasDataSet(hash: string): Promise<boolean> {
    return (await this.around.database.use((opened) => opened.getKey('datasets', hash))) !== undefined;
  }

  private async writeDataSet(file: SourceFile): Promise<string> {
    checkFormat(file.label);
    checkSize(file, 'text');
    const [hash, blob] = [await file.sha256(), new Blob([await file.read(0, file.size)])];
    await this.around.database.write(['datasets', 'names'], 'strict', (transaction) => [
      transaction.objectStore('datasets').put(blob, hash),
      transaction.objectStore('names').put(file.label.replace(/^\.\//, ''), hash),
    ]);
    return hash;
  }

  private localFolders(): string[] {
    return folderReferences(this.state.draft).filter((reference) => !isUrl(reference) && !hubReference(reference));
  }

  private serverOf(reference: string): ServerClient | undefined {
    return this.state.usesServedFiles || hubReference(reference) || datasetReference(reference)
      ? this.around.server
      : undefined;
  }

  private isServed(reference: string): boolean {
    const study = this.around.servedStudy;
    return (
      !!study &&
      this.state.usesServedFiles &&
      [...folderReferences(study), ...dataReferences(study)].includes(reference)
    );
  }
}
