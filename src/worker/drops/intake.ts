/** Takes a drop into the draft: it opens a study, supplies files that the draft lacks, or adds stages and tasks. */
import { BENCHMARK_NAMES } from '../../benchmarks/benchmarks';
import {
  checkpointsIn,
  directoryOf,
  foldersOf,
  isCheckpoint,
  isNamedBy,
  matchByPath,
  relativePath,
  sourceOf,
  treeOf,
  type DroppedFile,
  type DroppedFolder,
} from '../../data/drop';
import { readText, type FolderTree } from '../../data/files';
import { baseName, joinPath, pathParts } from '../../data/references';
import { isLeftover } from '../../data/tables/formats';
import { InputError } from '../../common/errors';
import { checkSize } from '../../common/limits';
import { isSame } from '../../common/same';
import { withoutTitle } from '../../common/spelling';
import { parseStudy } from '../../study/parse';
import { isSnapshotName } from '../../study/snapshots';
import { dataReferences } from '../../study/study';
import { list } from '../../common/words';
import { addSuite } from '../../tasks/checkup/suite';
import type { Choice, Workspace } from '../workspace';
import { addStages, bindNamedFolders } from './checkpoints';
import { isNamedAsData, retakeEvalFiles, startsCheckup } from './checkup';
import { withDatasetsJoined } from './datasets';
import type { Drop } from './drop';
import { isImage } from './dropped-images';
import { placeImages } from './image-places';
import { takePredictions } from './predictions';
import { addTasks, bindNamedFiles, mayBeData } from './tables';

/** A study may list hundreds of tasks before its stages. */
const OPENING_BYTES = 200_000;
/** A study has its format or a list of stages, and is neither a result nor a matrix. */
const STUDY_SIGN = /^(?![^]*(ebbline-result\/|"scores"\s*:))\s*[{/][^]*(ebbline-study\/|\bstages["']?\s*:\s*\[\s*\{)/i;

/** Returns the study's file, if the drop held one. */
async function openStudyIn({ workspace, files }: Drop): Promise<DroppedFile | undefined> {
  const json = files.filter(({ path }) => /\.json5?$/i.test(path));
  const openings = await Promise.all(json.map(({ file }) => file.slice(0, OPENING_BYTES).text()));
  const studies = json.filter((_, index) => STUDY_SIGN.test(withoutTitle(openings[index]!)));
  const top = Math.min(...studies.map(({ path }) => pathParts(path).length));
  const found = studies.filter(({ path }) => pathParts(path).length === top);
  // A folder of several studies may be dropped to supply the one that is open.
  if (found.length === 0 || (found.length > 1 && workspace.needs().length > 0)) return undefined;
  if (found.length > 1) {
    const names = list(found.map(({ path }) => baseName(path)));
    throw new InputError(`This holds several studies: ${names}. Drop one alone, and then the folder.`);
  }
  const file = sourceOf(found[0]!);
  checkSize(file, 'study');
  const study = parseStudy(await readText(file), file.label, BENCHMARK_NAMES);
  const { draft, home: before, expected, resultId, unfinished } = workspace.state;
  const home = directoryOf(found[0]!.path);
  if (!isSame(study, draft)) workspace.startOver(study);
  else if (before && home && before !== home) {
    // This is another project with an equal study, or the same one renamed. The files' hashes will tell which.
    workspace.startOver(study);
    Object.assign(workspace.state, { expected, resultId, unfinished });
  }
  workspace.state.home = home || workspace.state.home || '';
  return found[0];
}

function checkpointsAmong(root: FolderTree<DroppedFolder>): DroppedFolder[] {
  const folders = foldersOf(root);
  // Beside a checkpoint, a snapshot's name is enough, since a half-written snapshot may lack the files that mark one.
  const isSnapshot = (folder: DroppedFolder): boolean =>
    folder !== root.folder && isSnapshotName(baseName(folder.path));
  return folders.some(isCheckpoint) ? folders.filter((folder) => isCheckpoint(folder) || isSnapshot(folder)) : [];
}

/** Returns what the user should be told. */
export async function takeDrop(workspace: Workspace, given: readonly DroppedFile[]): Promise<string[]> {
  const all = given.filter(({ path }) => !isLeftover(path));
  const [images, files] = [all.filter(isImage), all.filter((entry) => !isImage(entry))];
  const drop: Drop = { workspace, images, files, tables: new Map(), notices: [] };
  const studyFile = await openStudyIn(drop);
  drop.files = await withDatasetsJoined(files, dataReferences(workspace.state.draft), drop.notices);
  const isPredictions = !studyFile && checkpointsIn(files).length === 0 && (await takePredictions(drop));
  try {
    if (!isPredictions) await takeFiles(drop, studyFile);
  } finally {
    // A table that was replaced must not keep the earlier one's images, whatever else fails.
    await placeImages(drop);
  }
  return drop.notices;
}

async function takeFiles(drop: Drop, studyFile: DroppedFile | undefined): Promise<void> {
  const { workspace } = drop;
  const root = treeOf(drop.files);
  const checkpoints = checkpointsAmong(root);
  const missingBefore = workspace.missing().length;
  const otherFolders = await bindNamedFolders(workspace, checkpoints, studyFile !== undefined);
  await bindNamedFiles(drop);
  // A study file names all that it needs, and its paths start at its own folder.
  if (studyFile) return void drop.tables.set('./', studyFile);
  const otherFiles = drop.files.filter((entry) => ![...drop.tables.values()].includes(entry));

  // A drop that supplied missing files adds nothing that merely lay beside them, nor the folder above their snapshots.
  const missing = workspace.missing();
  const hasSupplied = missing.length < missingBefore;
  const isMeant = ({ path }: { path: string }): boolean => !hasSupplied || pathParts(path).length === 1;
  const above = checkpoints.filter((folder) => !otherFolders.includes(folder)).map(({ path }) => directoryOf(path));
  const folders = otherFolders.filter((folder) => isMeant(folder) && !(hasSupplied && above.includes(folder.path)));
  drop.startsCheckup = startsCheckup(workspace.state.draft, folders);
  const isData = (entry: DroppedFile): boolean =>
    mayBeData(entry, checkpoints) || (drop.startsCheckup! && isNamedAsData(entry));
  const files = otherFiles.filter((entry) => isMeant(entry) && isData(entry));
  const unclear = [...folders, ...files].find(({ path }) => isNamedBy(missing, path));
  if (unclear) {
    throw new InputError(
      `${unclear.path}: the study awaits several of this name. Drop the folder above it, or choose each with its button.`,
    );
  }
  if (checkpoints.length + files.length + drop.images.length + drop.tables.size === 0) {
    throw new InputError(
      'This holds no checkpoint (a folder with config.json or adapter_config.json, or a GGUF file), no data file and no study.',
    );
  }
  await addStages(workspace, root, folders, otherFolders);
  if (drop.startsCheckup) await retakeEvalFiles(workspace);
  await addTasks(drop, files);
  if (drop.startsCheckup) workspace.state.draft = addSuite(workspace.state.draft);
}

/** The user chose these files for one reference, so no name has to match. */
export async function takeChoice(workspace: Workspace, dropped: DroppedFile[], choice: Choice): Promise<void> {
  const { reference, kind } = choice;
  if (kind === 'file') return workspace.bindData(reference, sourceOf(dropped[0]!));
  if (kind === 'images') {
    const images = dropped.filter(isImage);
    const tables = workspace.state.draft.tasks.flatMap(({ data, images }) => (images === reference && data) || []);
    workspace.images.add(images);
    for (const image of images)
      workspace.images.place(joinPath(reference, relativePath(pathParts(image.path)[0]!, image.path)), image, tables);
    return workspace.forgetOpened();
  }
  const folders = checkpointsIn(dropped);
  if ((await workspace.bindByContent(folders)).size > 0) return;
  const folder =
    matchByPath([reference], folders).get(reference) ?? folders.find(({ path }) => pathParts(path).length === 1);
  if (!folder)
    throw new InputError(`That folder has no config.json. Choose the checkpoint that stands for ${reference}.`);
  workspace.bindFolder(reference, folder);
}
