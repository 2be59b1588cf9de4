/** What a drop does to the workspace: it opens a study, supplies files that one awaits, or adds stages and tasks. */
import { BENCHMARK_NAMES } from '../../benchmarks/benchmarks';
import {
  checkpointsIn,
  directoryOf,
  foldersOf,
  isCheckpoint,
  LOOSE_FILES,
  treeOf,
  isNamedBy,
  matchByPath,
  type DroppedFile,
  type DroppedFolder,
} from '../../data/drop';
import { blobFile, byName, readText, type FolderTree, type SourceFile } from '../../data/files';
import { baseName, hubReference, isUrl, pathParts } from '../../data/references';
import { isLeftover, isParquet, isTextTable, isWorkbook } from '../../data/tables/formats';
import { readHeader } from '../../engine/weights/safetensors';
import { InputError, isInputError } from '../../errors';
import { importFiles } from '../../interchange/imports/files';
import { TableCellError } from '../../interchange/imports/table';
import { checkSize } from '../../limits';
import { guessTask } from '../../run/guess-task';
import { studyOfOutputs } from '../../run/outputs/folder';
import { hasSameWeights } from '../../run/same-weights';
import { addSnapshots } from '../../run/snapshot-stages';
import { isLogFolder, readFolders, type Reading } from '../../run/trainer-folder';
import { withoutTitle } from '../../spelling';
import { addTask, unusedFileName, unusedName } from '../../study/edit';
import { parseStudy } from '../../study/parse';
import { isSnapshotName } from '../../study/snapshots';
import { dataReferences, folderReferences } from '../../study/study';
import { list } from '../../words';
import { isImage } from './dropped-images';
import { isSameStudy, type Need, type Workspace } from './workspace';

const TRAINER_LOG = /(trainer_state|_results)\.json$/;
/** What a trainer leaves beside its snapshots: logs, and the tokenizer. */
const BESIDE_SNAPSHOTS =
  /^(runs|logs?|tensorboard|completions)\/|^((\w+_)?(args|config|log|logging)|tokenizer|special_tokens_map|added_tokens|vocab|merges)\.\w+$/;

export const sourceOf = ({ path, file }: DroppedFile): SourceFile => blobFile(pathParts(path).join('/'), file);

const referenceFor = (path: string): string => `./${pathParts(path).join('/')}`;

/** The JSON files whose opening matches. */
async function jsonFilesWith(sign: RegExp, dropped: readonly DroppedFile[]): Promise<DroppedFile[]> {
  const json = dropped.filter(({ path }) => /\.json5?$/i.test(path));
  const openings = await Promise.all(json.map(({ file }) => file.slice(0, 2000).text()));
  return json.filter((_, index) => sign.test(withoutTitle(openings[index]!)));
}

/** Returns whether the drop held a study. */
async function openStudyIn(workspace: Workspace, dropped: readonly DroppedFile[]): Promise<boolean> {
  const studies = await jsonFilesWith(
    /^(?![^]*(ebbline-result\/|"scores"))\s*[{/][^]*(ebbline-study\/|\bstages["']?\s*:\s*\[\s*\{)/i,
    dropped,
  );
  const top = Math.min(...studies.map(({ path }) => pathParts(path).length));
  const found = studies.filter(({ path }) => pathParts(path).length === top);
  // Beside other files, a study that the page already awaits files for is the one that is meant.
  if (found.length === 0 || (found.length > 1 && workspace.needs().length > 0)) return false;
  if (found.length > 1) {
    throw new InputError(
      `This holds several studies: ${list(found.map(({ path }) => baseName(path)))}. Drop one alone, and then the folder.`,
    );
  }
  const file = sourceOf(found[0]!);
  checkSize(file, 'study');
  const study = parseStudy(await readText(file), file.label, BENCHMARK_NAMES);
  if (!isSameStudy(study, workspace.state.draft)) workspace.startOver(study);
  return true;
}

/** A folder of a known name is the same stage, mended or dropped twice, unless both open and differ. */
async function isOtherCheckpoint(known: DroppedFolder | undefined, folder: DroppedFolder): Promise<boolean> {
  return !!known && (await isReadable(known)) && !(await hasSameWeights(known, folder));
}

/** A browser cannot read a dropped file once it was written anew. */
async function isReadable(folder: DroppedFolder): Promise<boolean> {
  const files = await Promise.all(
    folder.names.filter((name) => name.endsWith('.safetensors')).map((name) => folder.file(name)),
  );
  return Promise.all(files.map((file) => readHeader(file!))).then(
    () => files.length > 0,
    () => false,
  );
}

/** Binds the folders that the study names, by content and then by path. Returns the others. */
async function bindNamedFolders(
  workspace: Workspace,
  folders: DroppedFolder[],
  isProject: boolean,
): Promise<DroppedFolder[]> {
  const taken = await workspace.bindByContent(folders);
  const references = folderReferences(workspace.state.draft).filter(
    (reference) => !isUrl(reference) && !taken.has(workspace.folders.get(reference)!),
  );
  for (const [reference, folder] of matchByPath(
    references,
    folders.filter((folder) => !taken.has(folder)),
  )) {
    // "runs/final" may be a path, but a lone folder named as a Hub model is, is not that model.
    if (hubReference(reference) && reference.includes('/') && pathParts(folder.path).length < 2) continue;
    if (!isProject && (await isOtherCheckpoint(workspace.folders.get(reference), folder))) continue;
    workspace.bindFolder(reference, folder);
    taken.add(folder);
  }
  return folders.filter((folder) => !taken.has(folder));
}

/** A file of a known name replaces the earlier one, since that is how a mended file comes back. Returns the others. */
async function bindNamedFiles(
  workspace: Workspace,
  dropped: readonly DroppedFile[],
  notices: string[],
): Promise<DroppedFile[]> {
  const { draft, data, expected } = workspace.state;
  const references = dataReferences(draft).filter((reference) => !isUrl(reference));
  const matches = matchByPath(references, dropped);
  for (const { reference } of workspace.needs().filter(({ kind }) => kind === 'file')) {
    const [stamp] = expected.get(reference) ?? [];
    for (const entry of dropped.filter(({ file }) => file.size === stamp?.size)) {
      if ((await sourceOf(entry).sha256()) === stamp!.sha256) matches.set(reference, entry);
    }
  }
  for (const [reference, entry] of matches) {
    const before = data.get(reference);
    await workspace.bindData(reference, sourceOf(entry));
    if (before && before !== data.get(reference)) notices.push(`${reference} is now the file that you dropped.`);
  }
  return dropped.filter((entry) => ![...matches.values()].includes(entry));
}

/** Folders that were dropped side by side were each chosen, so none of them is passed over for the snapshots among them. */
async function readDrop(root: FolderTree<DroppedFolder>): Promise<Reading<DroppedFolder>[]> {
  const snapshots = root.children.filter(({ name }) => isSnapshotName(name));
  if (isCheckpoint(root.folder) || snapshots.length === 0) return readFolders(root);
  const run = { ...root, name: snapshots[0]!.name, children: snapshots };
  const others = root.children.filter((child) => !snapshots.includes(child) && !isLogFolder(child.name));
  return (await Promise.all([run, ...others].sort((a, b) => byName(a.name, b.name)).map(readFolders))).flat();
}

/** Adds the stages of a drop that are among the `wanted` folders. */
async function addFolders(
  workspace: Workspace,
  root: FolderTree<DroppedFolder>,
  wanted: readonly DroppedFolder[],
): Promise<void> {
  if (wanted.length === 0) return;
  const readings = await readDrop(root);
  const folders = readings.flatMap(({ stages }) => stages).filter((folder) => wanted.includes(folder));
  const notes = readings.map(({ note }) => note);
  const earlier = workspace.state.notes?.filter(
    ({ run }) => !wanted.some(({ path }) => `${path}/`.startsWith(`${run}/`)),
  );
  workspace.state.notes = [...(earlier ?? []), ...notes];
  const snapshots = folders.map((folder) => {
    const reference = unusedName(referenceFor(folder.path), folderReferences(workspace.state.draft));
    workspace.bindFolder(reference, folder);
    return { reference, folder };
  });
  workspace.state.draft = await addSnapshots(workspace.state.draft, snapshots);
  // An adapter's base may lie in the same drop, as a folder that is no stage of its own.
  const awaited = workspace.needs().map(({ reference }) => reference);
  const spare = wanted.filter((folder) => !folders.includes(folder));
  for (const [reference, folder] of matchByPath(awaited, spare)) workspace.bindFolder(reference, folder);
}

async function addDataFiles(workspace: Workspace, files: readonly DroppedFile[], notices: string[]): Promise<void> {
  for (const entry of files) {
    try {
      const reference = unusedFileName(referenceFor(entry.path), dataReferences(workspace.state.draft));
      const task = await guessTask(sourceOf(entry), reference);
      await workspace.bindData(reference, sourceOf(entry));
      workspace.state.draft = addTask(workspace.state.draft, task);
    } catch (error) {
      if (!isInputError(error)) throw error;
      // A table that is nearly all numbers was meant as a matrix.
      const asMatrix = await importFiles([sourceOf(entry)]).catch((fault: unknown) => fault);
      notices.push((asMatrix instanceof TableCellError ? asMatrix : error).message);
    }
  }
}

/** Any file that was dropped by itself, and the tables in a folder that holds no checkpoint. */
function mayBeData({ path }: DroppedFile, checkpoints: readonly DroppedFolder[]): boolean {
  const [top, ...rest] = pathParts(path);
  if (rest.length === 0)
    return !checkpoints.some((folder) => folder.names.includes(top!) && folder.path === LOOSE_FILES);
  const runs = checkpoints
    .filter((folder) => isSnapshotName(baseName(folder.path)))
    .map(({ path }) => directoryOf(path));
  const plain = [top, ...rest].join('/');
  if (runs.some((run) => plain.startsWith(`${run}/`) && BESIDE_SNAPSHOTS.test(plain.slice(run.length + 1))))
    return false;
  return (
    [isTextTable, isParquet, isWorkbook].some((is) => is(path)) &&
    !checkpoints.some((folder) => [directoryOf(path), directoryOf(directoryOf(path))].includes(folder.path)) &&
    !rest.slice(0, -1).some(isLogFolder) &&
    !TRAINER_LOG.test(path)
  );
}

/** Predictions make a study of their own. Returns whether there were any. */
async function openOutputsIn(workspace: Workspace, dropped: readonly DroppedFile[]): Promise<boolean> {
  const files = dropped.map((entry) => ({ reference: referenceFor(entry.path), file: sourceOf(entry) }));
  // A mended file comes back under its name, and annotations may have been dropped before their predictions.
  const known = dataReferences(workspace.state.draft);
  if (dropped.some(({ path }) => isNamedBy(known, path))) return false;
  const earlier = await Promise.all(
    known.map(async (reference) => ({ reference, file: await workspace.file(reference) })),
  );
  const made = await studyOfOutputs(
    files,
    earlier.flatMap(({ reference, file }) => (file ? { reference, file } : [])),
  );
  if (!made) return false;
  const all = [...files, ...earlier];
  workspace.startOver(made.study);
  for (const reference of dataReferences(made.study))
    await workspace.bindData(reference, all.find((entry) => entry.reference === reference)!.file!);
  return true;
}

/** Returns what the user should be told. */
export async function takeDrop(workspace: Workspace, given: readonly DroppedFile[]): Promise<string[]> {
  const all = given.filter(({ path }) => !isLeftover(path));
  const notices: string[] = [];
  const dropped = all.filter((entry) => !isImage(entry));
  const root = treeOf(dropped);
  const found = foldersOf(root);
  // Beside a checkpoint, a snapshot's name is enough: a half-written one may have no file that tells.
  const checkpoints = found.some(isCheckpoint)
    ? found.filter(
        (folder) => isCheckpoint(folder) || (folder !== root.folder && isSnapshotName(baseName(folder.path))),
      )
    : [];
  const isProject = await openStudyIn(workspace, dropped);
  const isOutputs = !isProject && checkpoints.length === 0 && (await openOutputsIn(workspace, dropped));
  workspace.images.add(all.filter(isImage));
  if (dropped.length < all.length) workspace.forgetOpened();
  if (isOutputs) return notices;
  const awaited = workspace.needs().length;
  const otherFolders = await bindNamedFolders(workspace, checkpoints, isProject);
  const otherFiles = await bindNamedFiles(workspace, dropped, notices);
  if (isProject) return notices;

  // What merely lay in a folder beside the awaited files is not meant.
  const wasAwaited = workspace.needs().length < awaited;
  const isMeant = ({ path }: { path: string }): boolean => !wasAwaited || pathParts(path).length === 1;
  // Nor is the top of a trainer's folder whose snapshots were awaited.
  const named = checkpoints.filter((folder) => !otherFolders.includes(folder));
  const folders = otherFolders.filter(
    (folder) => isMeant(folder) && !(wasAwaited && named.some(({ path }) => directoryOf(path) === folder.path)),
  );
  const files = otherFiles.filter((entry) => isMeant(entry) && mayBeData(entry, checkpoints));
  const unclear = [...folders, ...files].find(({ path }) =>
    isNamedBy(
      workspace.needs().map(({ reference }) => reference),
      path,
    ),
  );
  if (unclear) {
    throw new InputError(
      `${unclear.path}: the study awaits several of this name. Drop the folder above it, or choose each with its button.`,
    );
  }
  if (checkpoints.length + files.length === 0 && otherFiles.length === all.length) {
    throw new InputError(
      'This holds no checkpoint (a folder with config.json or adapter_config.json), no data file and no study.',
    );
  }
  await addFolders(workspace, root, folders);
  await addDataFiles(workspace, files, notices);
  return notices;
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
