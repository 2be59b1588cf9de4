/** What a drop does to the workspace: it opens a study, supplies files that one awaits, or adds stages and tasks. */
import { BENCHMARK_NAMES } from '../../benchmarks/benchmarks';
import {
  checkpointsIn,
  directoryOf,
  hasContent,
  isNamedBy,
  matchByPath,
  type DroppedFile,
  type DroppedFolder,
} from '../../data/drop';
import { blobFile, readText, type SourceFile } from '../../data/files';
import { baseName, pathParts } from '../../data/references';
import { identify, openCheckpoint } from '../../engine/checkpoint/checkpoint';
import { InputError, isInputError } from '../../errors';
import { addStage, addTask, unusedName } from '../../study/edit';
import { parseStudy } from '../../study/parse';
import { dataReferences } from '../../study/study';
import { list } from '../../words';
import { guessTask } from './guess-task';
import { isSameStudy, type Need, type Workspace } from './workspace';

const TABLE = /\.(jsonl?|ndjson|[ct]sv)$/i;

export const sourceOf = ({ path, file }: DroppedFile): SourceFile => blobFile(pathParts(path).join('/'), file);

const referenceFor = (path: string): string => `./${pathParts(path).join('/')}`;

/** The JSON files whose opening matches. */
export async function jsonFilesWith(sign: RegExp, dropped: readonly DroppedFile[]): Promise<DroppedFile[]> {
  const json = dropped.filter(({ path }) => /\.json5?$/i.test(path));
  const openings = await Promise.all(json.map(({ file }) => file.slice(0, 2000).text()));
  return json.filter((_, index) => sign.test(openings[index]!));
}

/** Returns whether the drop held a study. */
async function openStudyIn(workspace: Workspace, dropped: readonly DroppedFile[]): Promise<boolean> {
  const found = await jsonFilesWith(
    /^(?![^]*(ebbline-result\/|"scores"))\s*[{/][^]*(ebbline-study\/|\bstages["']?\s*:\s*\[\s*\{)/i,
    dropped,
  );
  // Beside other files, a study that the page already awaits files for is the one that is meant.
  if (found.length === 0 || (found.length > 1 && workspace.needs().length > 0)) return false;
  if (found.length > 1) {
    throw new InputError(
      `This holds several studies: ${list(found.map(({ path }) => baseName(path)))}. Drop one alone, and then the folder.`,
    );
  }
  const file = sourceOf(found[0]!);
  const study = parseStudy(await readText(file), file.label, BENCHMARK_NAMES);
  if (!isSameStudy(study, workspace.state.draft)) workspace.startOver(study);
  return true;
}

/** Returns whether the drop held anything that the study awaits. */
async function supplyNeeds(
  workspace: Workspace,
  folders: DroppedFolder[],
  dropped: readonly DroppedFile[],
): Promise<boolean> {
  const awaited = (kind: Need['kind']): string[] =>
    workspace.needs().flatMap((need) => (need.kind === kind ? need.reference : []));
  const before = workspace.needs().length;

  const taken = await workspace.bindByContent(folders);
  const others = folders.filter((folder) => !taken.has(folder));
  for (const [reference, folder] of matchByPath(awaited('folder'), others)) workspace.bindFolder(reference, folder);

  for (const reference of awaited('file')) {
    const [stamp] = workspace.state.expected.get(reference) ?? [];
    for (const file of dropped.filter(({ file }) => file.size === stamp?.size).map(sourceOf)) {
      if ((await file.sha256()) === stamp!.sha256) await workspace.bindData(reference, file);
    }
  }
  for (const [reference, entry] of matchByPath(awaited('file'), dropped))
    await workspace.bindData(reference, sourceOf(entry));

  if (taken.size > 0 || workspace.needs().length < before) return true;
  const unclear =
    others.find(({ path }) => isNamedBy(awaited('folder'), path)) ??
    dropped.find(({ path }) => isNamedBy(awaited('file'), path));
  if (!unclear) return false;
  throw new InputError(
    `${unclear.path}: the study awaits several of this name. Drop the folder above it, or choose each with its button.`,
  );
}

/** A folder of a known name is the same stage, mended or dropped twice, unless both open and differ. */
async function isOtherCheckpoint(known: DroppedFolder, folder: DroppedFolder): Promise<boolean> {
  const checkpoint = await openCheckpoint(known).catch(() => undefined);
  return checkpoint !== undefined && !(await hasContent(folder, (await identify(checkpoint)).files));
}

async function addFolder(workspace: Workspace, folder: DroppedFolder): Promise<void> {
  const { state, folders } = workspace;
  const models = state.draft.stages.map(({ model }) => model);
  let reference = referenceFor(folder.path);
  const known = folders.get(reference);
  if (models.includes(reference) && (!known || (await isOtherCheckpoint(known, folder))))
    reference = unusedName(reference, models);
  workspace.bindFolder(reference, folder);
  if (!models.includes(reference)) state.draft = addStage(state.draft, baseName(folder.path), reference);
}

/** A file of a known name replaces the earlier one, since that is how a mended file comes back. */
async function addData(workspace: Workspace, entry: DroppedFile): Promise<string[]> {
  const { state } = workspace;
  const file = sourceOf(entry);
  const [known] = matchByPath(dataReferences(state.draft), [entry]).keys();
  if (known) {
    const before = state.data.get(known);
    await workspace.bindData(known, file);
    return state.data.get(known) === before
      ? []
      : [`${known} is now the file that you dropped. For a second task, rename the file.`];
  }
  const task = await guessTask(file, referenceFor(entry.path));
  await workspace.bindData(task.data, file);
  state.draft = addTask(state.draft, task);
  return [];
}

async function addAll(
  workspace: Workspace,
  folders: DroppedFolder[],
  dropped: readonly DroppedFile[],
): Promise<string[]> {
  for (const folder of folders) await addFolder(workspace, folder);
  const inCheckpoint = new Set(folders.map(({ path }) => path));
  const candidates = dropped.filter(({ path }) => {
    const directory = directoryOf(path);
    const isLoose = directory === '' && (!inCheckpoint.has('checkpoint') || /\.(jsonl|[ct]sv)$/i.test(path));
    return isLoose || (directory !== '' && !inCheckpoint.has(directory) && TABLE.test(path));
  });
  if (folders.length + candidates.length === 0) {
    throw new InputError('This holds no checkpoint (a folder with config.json), no data file and no study.');
  }
  const notices: string[] = [];
  for (const entry of candidates) {
    try {
      notices.push(...(await addData(workspace, entry)));
    } catch (error) {
      if (!isInputError(error)) throw error;
      notices.push(error.message);
    }
  }
  return notices;
}

/** Returns what the user should be told. */
export async function takeDrop(workspace: Workspace, dropped: readonly DroppedFile[]): Promise<string[]> {
  const folders = checkpointsIn(dropped);
  const hasStudy = await openStudyIn(workspace, dropped);
  const wasAwaited = await supplyNeeds(workspace, folders, dropped);
  return hasStudy || wasAwaited ? [] : addAll(workspace, folders, dropped);
}

/** The user chose these files for one reference, so no name has to match. */
export async function takeChoice(
  workspace: Workspace,
  dropped: readonly DroppedFile[],
  { reference, kind }: Need,
): Promise<void> {
  if (kind === 'file') return workspace.bindData(reference, sourceOf(dropped[0]!));
  const folders = checkpointsIn(dropped);
  if ((await workspace.bindByContent(folders)).size > 0) return;
  const folder =
    matchByPath([reference], folders).get(reference) ?? folders.find(({ path }) => pathParts(path).length === 1);
  if (!folder)
    throw new InputError(`That folder has no config.json. Choose the checkpoint that stands for ${reference}.`);
  workspace.bindFolder(reference, folder);
}
