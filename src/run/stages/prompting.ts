/** Decides how each stage is asked: in the chat template that it will be deployed with, or in plain text. */
import { benchmarkOf } from '../../benchmarks/benchmarks';
import { compileTemplate } from '../../benchmarks/chat-template';
import type { Sources } from '../../data/files';
import { InputError, messageOf } from '../../common/errors';
import { groupBy } from '../../common/groups';
import type { ChatForm, ChatTemplate } from '../../requests/chat';
import { pathTo } from '../../study/sequences';
import { type Study, type Task } from '../../study/study';
import { list, quotedList } from '../../common/words';
import { hasModel, isAsked, type OpenStage } from './source';
import { itemsOf, showsImages, type PreparedTask } from '../../tasks/tasks';

/** A stage with the study's tasks, in the prompts that this stage gets. */
export type PreparedStage = OpenStage & { tasks: PreparedTask[] };

type Stages = readonly OpenStage[];
type Templates = (ChatTemplate | undefined)[];

/** A checkpoint that was saved without a template still answers in that of the stage that it was trained from. */
export function deployedTemplates(study: Study, stages: Stages): Templates {
  const saved = stages.map((stage) => (hasModel(stage) ? stage.checkpoint.chatTemplate : undefined));
  return stages.map((_, stage) => saved[pathTo(study.stages, stage).findLast((step) => saved[step]) ?? stage]);
}

async function templatesFor(task: Task, study: Study, stages: Stages, sources: Sources): Promise<Templates> {
  const [{ chat }, own] = [study, deployedTemplates(study, stages)];
  const earliest = own.find(Boolean);
  if (chat && !earliest && stages.some(hasModel)) {
    throw new InputError(
      '"chat" is true, but no stage has a chat template (chat_template.jinja, or "chat_template" in ' +
        'tokenizer_config.json). Add a stage that has one, or remove "chat".',
    );
  }
  if (!earliest || chat === false) return [];
  if (chat || (await showsImages(task, sources))) return own.map((template) => template ?? earliest);
  // Choices stay plain: a chat model opens its turn with a sentence, so the likelihood of a bare choice there is noise.
  return benchmarkOf(task).isChatted ? own : [];
}

/** A server has its own template or none, and takes none from another stage. */
async function formsFor(task: Task, study: Study, stages: Stages, sources: Sources): Promise<(ChatForm | undefined)[]> {
  const templates = await templatesFor(task, study, stages, sources);
  const isForced = study.chat ?? (await showsImages(task, sources));
  return stages.map((stage, position) => {
    if (stage.kind !== 'server') return templates[position];
    const { template, endpoint } = stage.server;
    if (study.chat && template === 'none') {
      throw new InputError(
        `"chat" is true, but stage "${study.stages[position]!.name}" has no chat template at ${endpoint}. Give it one there, or remove "chat".`,
      );
    }
    const isChat = isForced
      ? template !== 'none'
      : study.chat !== false && template === 'own' && benchmarkOf(task).isChatted;
    return isChat ? 'messages' : undefined;
  });
}

/** Marks a stage as damaged if its chat template cannot be read, but only if some task needs a template. */
export async function checkTemplates(study: Study, stages: Stages, sources: Sources): Promise<Stages> {
  const faults = deployedTemplates(study, stages).map((template, stage) => {
    try {
      if (template && hasModel(stages[stage]!)) compileTemplate(template);
      return undefined;
    } catch (error) {
      const { name } = study.stages[stage]!;
      return `Stage "${name}": its chat template cannot be read (${messageOf(error)}). Copy it again, or set "chat" to false.`;
    }
  });
  if (!faults.some(Boolean)) return stages;
  const used = await Promise.all(study.tasks.map((task) => templatesFor(task, study, stages, sources)));
  if (used.every(({ length }) => length === 0)) return stages;
  const checked = faults.map((fault, stage): OpenStage => (fault ? { kind: 'damaged', fault } : stages[stage]!));
  if (!checked.some(isAsked)) throw new InputError(faults.find(Boolean)!);
  return checked;
}

/** Returns the task by stage. Stages with the same prompts share one object, and one with no model gets the first's. */
export async function prepareForStages(
  task: Task,
  study: Study,
  stages: Stages,
  sources: Sources,
): Promise<PreparedTask[]> {
  const templates = await formsFor(task, study, stages, sources);
  const contextLength = Math.min(...stages.filter(hasModel).map(({ checkpoint }) => checkpoint.contextLength));
  const templateAt = (stage: number): ChatForm | undefined =>
    templates[isAsked(stages[stage]!) ? stage : stages.findIndex(isAsked)];
  const byStage: PreparedTask[] = [];
  for (const alike of groupBy([...stages.keys()], (stage) => JSON.stringify(templateAt(stage))).values()) {
    const own = await itemsOf(task, study, sources, templateAt(alike[0]!), contextLength);
    // Templates that differ only in what these items do not use give the same prompts.
    const prepared = byStage.find((other) => other?.keys.join() === own.keys.join()) ?? own;
    for (const stage of alike) byStage[stage] = prepared;
  }
  return byStage;
}

/** A server's stages are never compared with local ones, so only the differences within each kind count. */
export function promptNotices(study: Study, stages: readonly PreparedStage[]): string[] {
  const asked = [...stages.keys()].filter((stage) => isAsked(stages[stage]!));
  const kinds = groupBy(asked, (stage) => hasModel(stages[stage]!));
  return [...kinds.values()].flatMap((alike) => formNotices(study, stages, alike));
}

function formNotices(study: Study, stages: readonly PreparedStage[], asked: readonly number[]): string[] {
  const differences = study.tasks.flatMap(({ name }, task) => {
    const groups = [...groupBy(asked, (stage) => stages[stage]!.tasks[task]!)];
    const isOnlyChat = groups.every(([{ provenance }]) => provenance.isChat);
    const forms = groups.map(([{ provenance }, alike]) => {
      const names = alike.map((stage) => study.stages[stage]!.name);
      return `${quotedList(names, 3)} in ${provenance.isChat ? 'the chat template saved there' : 'plain text'}`;
    });
    const cause = isOnlyChat ? 'The chat templates differ' : 'Not every stage has a chat template';
    return groups.length > 1
      ? { name, text: `${cause}, so each stage is asked as it will be deployed: ${list(forms)}.` }
      : [];
  });
  return [...groupBy(differences, ({ text }) => text)].map(([text, own]) => {
    const names = own.map(({ name }) => name);
    return `${text} A change on ${quotedList(names, 5)} includes what the prompt's form does.`;
  });
}
