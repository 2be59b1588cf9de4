/** Dropped tables supply the data files that the draft names, or become new tasks. */
import {
  directoryOf,
  LOOSE_FILES,
  matchByPath,
  referenceFor,
  sourceOf,
  type DroppedFile,
  type DroppedFolder,
} from '../../data/drop';
import { baseName, isUrl, joinPath, pathParts } from '../../data/references';
import { isArrow, isParquet, isTextTable, isWorkbook } from '../../data/tables/formats';
import { isInputError } from '../../common/errors';
import { checkSize } from '../../common/limits';
import { importFiles } from '../../imports/files';
import { TableCellError } from '../../imports/tables/grid';
import { guessTask } from '../../tasks/guess-task';
import { isLogFolder } from '../../models/trainer/trainer-folder';
import { addTask, addTaughtTask, changeTask, unusedFileName, unusedName } from '../../study/edit';
import { isSnapshotName } from '../../study/snapshots';
import { dataReferences, isAbility, type Study } from '../../study/study';
import { addEvalFile, isEvalFile, isTrainingFile } from '../../tasks/checkup/eval-files';
import { imagesKey } from '../stamps';
import { takeTrainingFiles } from './checkup';
import type { Drop } from './drop';
import { DroppedImages } from './dropped-images';
import { imageFolderOf, wouldReplaceImages } from './image-places';

const TRAINER_LOG = /(trainer_state|_results)\.json$/;
/** What a trainer leaves beside its snapshots: logs, and the tokenizer. */
const BESIDE_SNAPSHOTS =
  /^(runs|logs?|tensorboard|completions)\/|^((\w+_)?(args|config|log|logging)|tokenizer|special_tokens_map|added_tokens|vocab|merges)\.\w+$/;

/** Any file that was dropped by itself may be data. In a folder, only a table that is no part of a checkpoint may. */
export function mayBeData({ path, isDataset }: DroppedFile, checkpoints: readonly DroppedFolder[]): boolean {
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
    (isDataset || [isTextTable, isParquet, isArrow, isWorkbook].some((is) => is(path))) &&
    !checkpoints.some((folder) => [directoryOf(path), directoryOf(directoryOf(path))].includes(folder.path)) &&
    !rest.slice(0, -1).some(isLogFolder) &&
    !TRAINER_LOG.test(path)
  );
}

/**
 * Binds the files that the study names, by path or else by content. A file of a known name replaces the earlier one,
 * since that is how a corrected file comes back.
 */
export async function bindNamedFiles({ workspace, files, images, tables, notices }: Drop): Promise<void> {
  const { draft, data, expected } = workspace.state;
  const references = dataReferences(draft);
  const paths = references.filter((reference) => !isUrl(reference));
  const matches = matchByPath(paths, files);
  const held = images.length > 0 ? new DroppedImages(images) : undefined;

  /** Two equal tables may have different images, so a table with images is recognized only together with them. */
  async function isKnownByContent(reference: string, entry: DroppedFile): Promise<boolean> {
    const [[stamp] = [], imageStamps = []] = [expected.get(reference), expected.get(imagesKey(reference))];
    if (entry.file.size !== stamp?.size || (await sourceOf(entry).sha256()) !== stamp.sha256) return false;
    if (!held || imageStamps.length === 0) return !data.has(reference) && !workspace.isServed(reference);
    return held.holds(imageStamps);
  }

  for (const reference of references.filter((reference) => !matches.has(reference) || !data.has(reference))) {
    const named = matches.get(reference);
    // Without images, content counts for more than a name, since two files may have swapped names.
    const candidates = held ? files.filter((entry) => ![...matches.values()].includes(entry)) : files;
    for (const entry of named ? [named, ...candidates] : candidates) {
      if (!(await isKnownByContent(reference, entry))) continue;
      matches.set(reference, entry);
      break;
    }
  }
  for (const [reference, entry] of matches) {
    const before = data.get(reference);
    await workspace.bindData(reference, sourceOf(entry));
    tables.set(reference, entry);
    if (before && before !== data.get(reference)) notices.push(`${reference} is now the file that you dropped.`);
  }
}

async function withTasksOf(drop: Drop, entry: DroppedFile, reference: string, isCheckup: boolean): Promise<Study> {
  const [{ draft }, file] = [drop.workspace.state, sourceOf(entry)];
  const isLoose = pathParts(entry.path).length === 1;
  if (isCheckup && (isEvalFile(entry.path) || (drop.startsCheckup && isLoose)))
    return addEvalFile(draft, file, reference);
  const { task, isTaught } = await guessTask(file, reference);
  if (isCheckup && isTaught) return addEvalFile(draft, file, reference);
  return (isTaught ? addTaughtTask : addTask)(draft, task);
}

export async function addTasks(drop: Drop, files: readonly DroppedFile[]): Promise<void> {
  if (files.length === 0) return;
  const { workspace, tables, notices } = drop;
  const { state } = workspace;
  // A second folder of the same name gets a path of its own, so that each table keeps its images.
  const tops = dataReferences(state.draft).map((reference) => pathParts(reference)[0]!);
  const isOther = tables.size === 0 && (await wouldReplaceImages(drop));
  const place = isOther ? unusedName('drop', ['drop', ...tops]) : '.';
  const firstNew = state.draft.tasks.length;
  const isCheckup = drop.startsCheckup || state.draft.tasks.some(isAbility);
  const training = new Map<string, DroppedFile>();
  for (const entry of files) {
    try {
      const reference = unusedFileName(joinPath(place, referenceFor(entry.path)), dataReferences(state.draft));
      if (isCheckup && isTrainingFile(entry.path)) {
        checkSize(sourceOf(entry), 'text');
        training.set(reference, entry);
        continue;
      }
      const grown = await withTasksOf(drop, entry, reference, isCheckup);
      await workspace.bindData(reference, sourceOf(entry));
      state.draft = grown;
      tables.set(reference, entry);
    } catch (error) {
      if (!isInputError(error)) throw error;
      // A table that is nearly all numbers was meant as a matrix.
      const asMatrix = await importFiles([sourceOf(entry)]).catch((fault: unknown) => fault);
      notices.push((asMatrix instanceof TableCellError ? asMatrix : error).message);
    }
  }
  await takeTrainingFiles(drop, training);
  for (const [position, task] of [...state.draft.tasks.entries()].slice(firstNew)) {
    const folder = await imageFolderOf(drop, task);
    if (folder) state.draft = changeTask(state.draft, position, { images: folder });
  }
}
