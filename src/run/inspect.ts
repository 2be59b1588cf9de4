/** Opens a study's stages and tasks, and finds every fault in them that can be found without long work. */
import type { Sources } from '../data/files';
import type { Checkpoint } from '../models/checkpoint';
import { InputError, isInputError } from '../common/errors';
import type { Study } from '../study/study';
import type { OpenStages } from './stages/folders';
import { brokenTemplates, prepareForStages } from './stages/prompting';
import { openStages, type OpenStage } from './stages/stages';
import type { PreparedTask } from '../tasks/tasks';

type Opened = readonly (OpenStage | undefined)[];

/** Unlike `Promise.all`, it throws the first fault in the study's order, not the quickest. */
async function inOrder<T>(work: readonly Promise<T>[]): Promise<T[]> {
  return (await Promise.allSettled(work)).map((outcome) => {
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  });
}

/** A damaged checkpoint costs only its own scores, as long as another stage is left. */
export async function openIntactStages(
  study: Study,
  sources: Sources,
  known: OpenStages,
): Promise<{ stages: Opened; faults: (string | undefined)[] }> {
  const damages: (InputError | undefined)[] = study.stages.map(() => undefined);
  const stages = await inOrder(
    openStages(study, sources, known).map((opening, stage) =>
      opening.catch((error: unknown) => {
        if (!isInputError(error) || !error.remedy.isDamaged) throw error;
        damages[stage] = error;
        return undefined;
      }),
    ),
  );
  if (damages.every(Boolean)) throw damages[0]!;
  return { stages, faults: damages.map((damage) => damage?.message) };
}

/** A prompt that is too long is cut. A window or an answer cannot be. */
function misfit(
  { contextLength, takesImages, onlyGenerates }: Checkpoint,
  name: string,
  task: PreparedTask,
): string | undefined {
  if (task.images && !takesImages) {
    return `its model takes only text, and task "${name}" has images. Give the stage a vision-language model, or remove the task.`;
  }
  const context = `its context holds ${contextLength} tokens, and task "${name}"`;
  for (const request of task.requests.values()) {
    if (onlyGenerates && request.kind !== 'generation') {
      return `an export with a vision tower only generates, and task "${name}" needs likelihoods. Remove the task.`;
    }
    if (request.kind === 'document' && request.window > contextLength) {
      return `${context} has a window of ${request.window}. Set that task's "window" to ${contextLength} or less.`;
    }
    if (request.kind === 'generation' && request.maxTokens >= contextLength) {
      return `${context} may generate ${request.maxTokens}, which leaves no room for a prompt. Lower that task's "maxTokens".`;
    }
  }
  return undefined;
}

function checkTasksFit(study: Study, stages: Opened, tasks: readonly PreparedTask[][]): void {
  stages.forEach((model, stage) => {
    for (const [task, { name }] of study.tasks.entries()) {
      const fault = model && misfit(model.checkpoint, name, tasks[stage]![task]!);
      if (fault) throw new InputError(`Stage "${study.stages[stage]!.name}": ${fault}`);
    }
  });
  if (study.similarity && !stages[0]?.assembly) {
    throw new InputError(
      `"similarity" takes its vectors from the weights of the first stage, and "${study.stages[0]!.name}" has no safetensors. Turn it off.`,
    );
  }
}

export interface Inspection {
  stages: Opened;
  /** By stage: why a damaged one could not be opened. */
  faults: (string | undefined)[];
  /** By stage and task. */
  tasks: PreparedTask[][];
}

/** Reads the data, and each checkpoint's config and headers. */
export async function inspectStudy(study: Study, sources: Sources, known: OpenStages = new Map()): Promise<Inspection> {
  const opened = await openIntactStages(study, sources, known);
  const broken = await brokenTemplates(study, opened.stages, sources);
  const stages = opened.stages.map((stage, position) => (broken[position] ? undefined : stage));
  const faults = opened.faults.map((fault, position) => fault ?? broken[position]);
  if (study.similarity && faults[0]) throw new InputError(faults[0]);
  const byTask = await inOrder(study.tasks.map((task) => prepareForStages(task, study, stages, sources)));
  const tasks = stages.map((_, stage) => byTask.map((prepared) => prepared[stage]!));
  checkTasksFit(study, stages, tasks);
  return { stages, faults, tasks };
}
