/** Opens a study's stages and tasks, and finds every fault in them that can be found without long work. */
import type { Sources } from '../data/files';
import type { Checkpoint } from '../engine/checkpoint/checkpoint';
import { InputError } from '../errors';
import type { ChatTemplate } from '../requests/chat';
import type { Study } from '../study/study';
import type { OpenStages } from './folders';
import { openStages, type OpenStage } from './stages';
import { prepareTask, type PreparedTask } from './tasks';

type Opened = readonly (OpenStage | undefined)[];

/** Unlike `Promise.all`, it throws the first fault in the study's order, not the quickest. */
async function inOrder<T>(work: readonly Promise<T>[]): Promise<T[]> {
  return (await Promise.allSettled(work)).map((outcome) => {
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  });
}

function chatTemplateOf({ chat }: Study, stages: Opened): ChatTemplate | undefined {
  const template = stages.find((stage) => stage?.checkpoint.chatTemplate)?.checkpoint.chatTemplate;
  if (template || !chat || !stages.some(Boolean)) return template;
  throw new InputError(
    '"chat" is true, but no stage has a chat template (chat_template.jinja, or "chat_template" in ' +
      'tokenizer_config.json). Add a stage that has one, or remove "chat".',
  );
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

function checkTasksFit(study: Study, stages: Opened, tasks: readonly PreparedTask[]): void {
  stages.forEach((model, stage) => {
    for (const [task, { name }] of study.tasks.entries()) {
      const fault = model && misfit(model.checkpoint, name, tasks[task]!);
      if (fault) throw new InputError(`Stage "${study.stages[stage]!.name}": ${fault}`);
    }
  });
  if (study.similarity && !stages[0]?.assembly) {
    throw new InputError(
      `"similarity" takes its vectors from the weights of the first stage, and "${study.stages[0]!.name}" has no safetensors. Turn it off.`,
    );
  }
}

/** Reads the data, and each checkpoint's config and headers. */
export async function inspectStudy(
  study: Study,
  sources: Sources,
  known: OpenStages = new Map(),
): Promise<{ tasks: PreparedTask[]; stages: Opened }> {
  const stages = await inOrder(openStages(study, sources, known));
  const chat = chatTemplateOf(study, stages);
  const tasks = await inOrder(study.tasks.map((task) => prepareTask(task, study, sources, chat)));
  checkTasksFit(study, stages, tasks);
  return { tasks, stages };
}
