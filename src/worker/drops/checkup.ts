/** A trainer's output starts a checkup: it gets the everyday suite, and the files that come with it are its eval files. */
import { directoryOf, sourceOf, type DroppedFile, type DroppedFolder } from '../../data/drop';
import { baseName, pathParts } from '../../data/references';
import { ADAPTER_CONFIG } from '../../models/files';
import { changeTask, removeTask } from '../../study/edit';
import { isSnapshotName } from '../../study/snapshots';
import { isDrift, isTaught, type Study } from '../../study/study';
import { addEvalFile, isEvalFile, isTrainingFile, trainingFileOf } from '../../tasks/checkup/eval-files';
import { guessTask } from '../../tasks/guess-task';
import type { Workspace } from '../workspace';
import type { Drop } from './drop';

const TRAINER_FILES = [ADAPTER_CONFIG, 'training_args.bin', 'trainer_state.json'];

export function startsCheckup({ stages, transfer, setting }: Study, folders: readonly DroppedFolder[]): boolean {
  const isTrained = ({ path, names }: DroppedFolder): boolean =>
    isSnapshotName(baseName(path)) || names.some((name) => TRAINER_FILES.includes(name));
  return stages.length === 0 && !transfer && !setting && folders.some(isTrained);
}

/** Tables inside a checkpoint's folder are left alone, unless their names say what they are. */
export const isNamedAsData = ({ path, isDataset }: DroppedFile): boolean =>
  (isDataset || /\.\w+$/.test(path)) &&
  (isEvalFile(path) || isTrainingFile(path)) &&
  pathParts(path).length <= 3 &&
  !isSnapshotName(baseName(directoryOf(path)));

/** An eval file may have been dropped before the checkpoints, when no stage could have learned it. */
export async function retakeEvalFiles({ state, sources }: Workspace): Promise<void> {
  for (const task of state.draft.tasks) {
    const file = task.data !== undefined && state.data.has(task.data) && (await sources.file(task.data));
    if (!file || !(isEvalFile(task.data!) || (await guessTask(file, task.data!)).isTaught)) continue;
    state.draft = await addEvalFile(removeTask(state.draft, state.draft.tasks.indexOf(task)), file, task.data!);
  }
}

/** A training file is not scored. It shows which rows of the eval files the model has seen. */
export async function takeTrainingFiles(
  { workspace, notices }: Drop,
  files: ReadonlyMap<string, DroppedFile>,
): Promise<void> {
  const { state } = workspace;
  const { tasks } = state.draft;
  const used = new Set<string>();
  for (const [position, task] of tasks.entries()) {
    const isEval = isTaught(state.draft, task) && !isDrift(task);
    const isFirst = tasks.find(({ data }) => data === task.data) === task;
    const trainData = isEval && isFirst && task.data && trainingFileOf(task.data, [...files.keys()]);
    if (!trainData) continue;
    await workspace.bindData(trainData, sourceOf(files.get(trainData)!));
    state.draft = changeTask(state.draft, position, { trainData });
    used.add(trainData);
  }
  for (const [reference, { path }] of files)
    if (!used.has(reference))
      notices.push(`${path} is named like a training file, so it is not scored. Drop an eval file, or rename it.`);
}
