/** Opens a study's stages and tasks, and finds every fault in them that shows without long work. */
import { InputError, isInputError } from '../../common/errors';
import type { Sources } from '../../data/files';
import type { Checkpoint } from '../../models/checkpoint';
import { COPY_PROCESSOR } from '../../models/processors/saved';
import { longestReply } from '../../requests/requests';
import { isWholeSuite, type Study } from '../../study/study';
import { withSuiteSpeltOut } from '../../tasks/checkup/suite';
import type { PreparedTask } from '../../tasks/tasks';
import type { FolderCache } from './folders';
import { checkTemplates, prepareForStages, type PreparedStage } from './prompting';
import { checkServed, type Servers } from './served';
import { hasModel, hasWeights, isAsked, type OpenStage } from './source';
import { openStages } from './stages';

/** Unlike `Promise.all`, this throws the first fault in the study's order and not the quickest. */
async function inOrder<T>(work: readonly Promise<T>[]): Promise<T[]> {
  return (await Promise.allSettled(work)).map((outcome) => {
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  });
}

/** A damaged checkpoint costs only its own scores, as long as another stage is left. */
export async function openAllStages(
  study: Study,
  sources: Sources,
  folders: FolderCache,
  servers?: Servers,
): Promise<OpenStage[]> {
  const openings = openStages(study, sources, folders, servers);
  const asDamaged = (error: unknown): OpenStage => {
    if (!isInputError(error) || !error.remedy.isDamaged) throw error;
    return { kind: 'damaged', fault: error.message };
  };
  const stages = await inOrder(openings.map((opening) => opening.catch(asDamaged)));
  // If no stage is left, the first one's fault is thrown after all.
  return stages.every(({ kind }) => kind === 'damaged') ? inOrder(openings) : stages;
}

/** Which tasks the everyday suite has depends on the base, so they are known only once the stages are open. */
export async function withSuiteTasks(
  study: Study,
  sources: Sources,
  folders: FolderCache,
  servers?: Servers,
): Promise<Study> {
  if (!study.tasks.some(isWholeSuite)) return study;
  const stages = await openAllStages(study, sources, folders, servers);
  const models = stages
    .filter(isAsked)
    .map((stage) =>
      stage.kind === 'server'
        ? { isChat: stage.server.template === 'own', onlyGenerates: !stage.server.hasLikelihoods }
        : { isChat: stage.checkpoint.chatTemplate !== undefined, onlyGenerates: stage.checkpoint.onlyGenerates },
    );
  const isChat = study.chat ?? models[0]?.isChat ?? false;
  const hasLikelihoods = !models.some(({ onlyGenerates }) => onlyGenerates);
  return withSuiteSpeltOut(study, { isChat, hasLikelihoods, hasBase: isAsked(stages[0]!) });
}

/** Says why a model cannot run a task. A prompt that is too long is no reason, since it is cut. */
function misfit(checkpoint: Checkpoint, name: string, task: PreparedTask): string | undefined {
  const { contextLength, takesImages, onlyGenerates } = checkpoint;
  if (task.images && checkpoint.lacksProcessor) {
    return `its folder has no preprocessor_config.json, and task "${name}" has images. ${COPY_PROCESSOR}`;
  }
  if (task.images && !takesImages && checkpoint.hasTower) {
    return `Ebbline runs only the text part of this model, and task "${name}" has images. Remove the task, or score the stage on a server.`;
  }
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
    if (request.kind === 'generation' && longestReply(request) >= contextLength) {
      return `${context} may think and answer for ${longestReply(request)}, which leaves no room for a prompt. Lower "thoughtTokens".`;
    }
  }
  return undefined;
}

/** Reads the data and each checkpoint's config and headers, but no weights. */
export async function inspectStudy(
  study: Study,
  sources: Sources,
  folders: FolderCache = new Map(),
  servers?: Servers,
): Promise<PreparedStage[]> {
  const stages = await checkTemplates(study, await openAllStages(study, sources, folders, servers), sources);
  const first = stages[0]!;
  if (study.similarity && first.kind === 'damaged') throw new InputError(first.fault);
  const byTask = await inOrder(study.tasks.map((task) => prepareForStages(task, study, stages, sources)));
  for (const [position, stage] of stages.entries()) {
    if (stage.kind === 'server')
      checkServed(
        stage.server,
        study,
        position,
        byTask.map((prepared) => prepared[position]!),
      );
    for (const [task, { name }] of study.tasks.entries()) {
      const fault = hasModel(stage) && misfit(stage.checkpoint, name, byTask[task]![position]!);
      if (fault) throw new InputError(`Stage "${study.stages[position]!.name}": ${fault}`);
    }
  }
  if (study.similarity && !hasWeights(first)) {
    throw new InputError(
      `"similarity" takes its vectors from the weights of the first stage, and "${study.stages[0]!.name}" has no safetensors. Turn it off.`,
    );
  }
  return stages.map((stage, position) => ({ ...stage, tasks: byTask.map((prepared) => prepared[position]!) }));
}
