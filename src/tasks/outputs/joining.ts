/** Adds predictions to a study that has some, and keeps what its user has corrected. */
import { isInputError } from '../../common/errors';
import { isSame } from '../../common/same';
import { addStage, addTask, changeStage, removeTask, setLearned } from '../../study/edit';
import { outputsOf, type Stage, type Study, type Task } from '../../study/study';
import { studyOfOutputs, type LooseFile } from './folder';

export const isAllOutputs = ({ stages }: Study): boolean => stages.length > 0 && stages.every(({ outputs }) => outputs);

const filesAt = ({ outputs = {} }: Stage): string[] => Object.values(outputs);
const filesFor = ({ stages }: Study, task: Task): string[] => stages.flatMap((stage) => outputsOf(stage, task) ?? []);
const overlap = (a: readonly string[], b: readonly string[]): boolean => a.some((file) => b.includes(file));

/** Whether predictions answer every task, so that no model is needed. */
export const isAnswered = (study: Study): boolean =>
  isAllOutputs(study) && study.tasks.every((task) => filesFor(study, task).length > 0);

/** Stages and tasks may have been renamed, so they are known by their files. New ones go last. */
function withFile(study: Study, guess: Study, stage: Stage, task: Task): Study {
  const file = outputsOf(stage, task)!;
  const known = study.tasks.find((own) => overlap(filesFor(study, own), filesFor(guess, task)));
  // Annotations that came before their predictions have become a task by themselves.
  const bare = study.tasks.findIndex((own) => own.data === task.data && filesFor(study, own).length === 0);
  let grown = known ? study : addTask(bare < 0 ? study : removeTask(study, bare), task);
  const { name } = known ?? grown.tasks.at(-1)!;
  let position = grown.stages.findIndex((own) => overlap(filesAt(own), filesAt(stage)));
  if (position < 0) [grown, position] = [addStage(grown, { name: stage.name, outputs: {} }), grown.stages.length];
  // A new task was learned at the stage that is first measured on it.
  if (!known) grown = grown.stages.reduce((rest, _, at) => setLearned(rest, at, name, at === position), grown);
  return changeStage(grown, position, { outputs: { ...grown.stages[position]!.outputs, [name]: file } });
}

/** `before` has the study's files, and `all` adds the new ones. Returns undefined if those hold no new predictions. */
export async function joinOutputs(
  study: Study,
  before: readonly LooseFile[],
  all: readonly LooseFile[],
): Promise<Study | undefined> {
  const guess = (await studyOfOutputs(all))?.study;
  const known = study.stages.flatMap(filesAt);
  const isNew = (file: string | undefined): boolean => file !== undefined && !known.includes(file);
  const added = guess?.stages.flatMap((stage) =>
    guess.tasks.filter((task) => isNew(outputsOf(stage, task))).map((task) => ({ stage, task })),
  );
  if (!guess || !added?.length) return undefined;
  const uncorrected = await studyOfOutputs(before).catch((error: unknown) => {
    if (!isInputError(error)) throw error;
  });
  if (isSame(uncorrected?.study, study)) return guess;
  return added.reduce((grown, { stage, task }) => withFile(grown, guess, stage, task), study);
}
