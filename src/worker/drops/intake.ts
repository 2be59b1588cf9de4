/** What a drop does to the workspace: it opens a study, supplies files that one awaits, or adds stages and tasks. */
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
} from '../../data/drop';
import { readText } from '../../data/files';
import { baseName, joinPath, pathParts } from '../../data/references';
import { isLeftover } from '../../data/tables/formats';
import { InputError } from '../../common/errors';
import { checkSize } from '../../common/limits';
import { isSame } from '../../common/same';
import { withoutTitle } from '../../common/spelling';
import { parseStudy } from '../../study/parse';
import { isSnapshotName } from '../../study/snapshots';
import { list } from '../../common/words';
import { isImage } from './dropped-images';
import { placeImages, type Tables } from './image-places';
import { addFolders, bindNamedFolders } from './intake-folders';
import { takeOutputs } from './intake-outputs';
import { addDataFiles, bindNamedFiles, mayBeData } from './intake-tables';
import type { Choice, Workspace } from '../workspace';

/** A study may list hundreds of tasks before its stages. */
const OPENING_BYTES = 200_000;

/** The JSON files whose opening matches. */
async function jsonFilesWith(sign: RegExp, dropped: readonly DroppedFile[]): Promise<DroppedFile[]> {
  const json = dropped.filter(({ path }) => /\.json5?$/i.test(path));
  const openings = await Promise.all(json.map(({ file }) => file.slice(0, OPENING_BYTES).text()));
  return json.filter((_, index) => sign.test(withoutTitle(openings[index]!)));
}

/** Returns the study's file, if the drop held one. */
async function openStudyIn(workspace: Workspace, dropped: readonly DroppedFile[]): Promise<DroppedFile | undefined> {
  const studies = await jsonFilesWith(
    /^(?![^]*(ebbline-result\/|"scores"\s*:))\s*[{/][^]*(ebbline-study\/|\bstages["']?\s*:\s*\[\s*\{)/i,
    dropped,
  );
  const top = Math.min(...studies.map(({ path }) => pathParts(path).length));
  const found = studies.filter(({ path }) => pathParts(path).length === top);
  // Beside other files, a study that the page already awaits files for is the one that is meant.
  if (found.length === 0 || (found.length > 1 && workspace.needs().length > 0)) return undefined;
  if (found.length > 1) {
    throw new InputError(
      `This holds several studies: ${list(found.map(({ path }) => baseName(path)))}. Drop one alone, and then the folder.`,
    );
  }
  const file = sourceOf(found[0]!);
  checkSize(file, 'study');
  const study = parseStudy(await readText(file), file.label, BENCHMARK_NAMES);
  const [{ draft, home: before, expected, resultId, unfinished }, home] = [
    workspace.state,
    directoryOf(found[0]!.path),
  ];
  if (!isSame(study, draft)) workspace.startOver(study);
  else if (before && home && before !== home) {
    // Another project may have the very same study, or this one another name. Only its files' content tells.
    workspace.startOver(study);
    Object.assign(workspace.state, { expected, resultId, unfinished });
  }
  workspace.state.home = home || workspace.state.home || '';
  return found[0];
}

/** Returns what the user should be told. */
export async function takeDrop(workspace: Workspace, given: readonly DroppedFile[]): Promise<string[]> {
  const all = given.filter(({ path }) => !isLeftover(path));
  const notices: string[] = [];
  const [images, dropped] = [all.filter(isImage), all.filter((entry) => !isImage(entry))];
  const root = treeOf(dropped);
  const found = foldersOf(root);
  // Beside a checkpoint, a snapshot's name is enough: a half-written one may have no file that tells.
  const checkpoints = found.some(isCheckpoint)
    ? found.filter(
        (folder) => isCheckpoint(folder) || (folder !== root.folder && isSnapshotName(baseName(folder.path))),
      )
    : [];
  const studyFile = await openStudyIn(workspace, dropped);
  const outputs = !studyFile && checkpoints.length === 0 ? await takeOutputs(workspace, dropped) : undefined;
  if (outputs) return placeImages(workspace, all, outputs);
  const awaited = workspace.needs().length;
  const otherFolders = await bindNamedFolders(workspace, checkpoints, studyFile !== undefined);
  const tables: Tables = await bindNamedFiles(workspace, dropped, images, notices);
  // A study's paths start at its own file.
  if (studyFile) return [...notices, ...(await placeImages(workspace, all, tables.set('./', studyFile)))];
  const otherFiles = dropped.filter((entry) => ![...tables.values()].includes(entry));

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
  try {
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
    await addFolders(workspace, root, folders, otherFolders);
    await addDataFiles(workspace, files, images, tables, notices);
  } finally {
    // A table that was replaced must not keep the earlier one's images, whatever else fails.
    notices.push(...(await placeImages(workspace, all, tables)));
  }
  return notices;
}

/** The user chose these files for one reference, so no name has to match. */
export async function takeChoice(
  workspace: Workspace,
  dropped: readonly DroppedFile[],
  { reference, kind }: Choice,
): Promise<void> {
  if (kind === 'file') return workspace.bindData(reference, sourceOf(dropped[0]!));
  if (kind === 'images') {
    const images = dropped.filter(isImage);
    const tables = workspace.state.draft.tasks.flatMap(({ data, images }) => (images === reference && data) || []);
    workspace.images.note(images);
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
