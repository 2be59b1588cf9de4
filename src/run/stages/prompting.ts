/** How each stage is asked a task: in the chat template that it will be deployed with, or in plain text. */
import { compileTemplate } from '../../benchmarks/chat-template';
import type { Sources } from '../../data/files';
import { InputError, messageOf } from '../../common/errors';
import { groupBy } from '../../common/groups';
import type { ChatTemplate } from '../../requests/chat';
import { pathTo } from '../../study/sequences';
import { type Study, type Task } from '../../study/study';
import { list, quotedList } from '../../common/words';
import type { Plan } from '../plan';
import type { OpenStage } from './stages';
import { prepareTask, showsImages, type PreparedTask } from '../../tasks/tasks';

type Stages = readonly (OpenStage | undefined)[];
type Templates = (ChatTemplate | undefined)[];

/** A checkpoint that was saved without a template still answers in that of the stage that it was trained from. */
function deployedTemplates(study: Study, stages: Stages): Templates {
  return stages.map((_, stage) =>
    pathTo(study.stages, stage)
      .map((step) => stages[step]?.checkpoint.chatTemplate)
      .findLast(Boolean),
  );
}

async function templatesFor(task: Task, study: Study, stages: Stages, sources: Sources): Promise<Templates> {
  const [{ chat }, own] = [study, deployedTemplates(study, stages)];
  const earliest = own.find(Boolean);
  if (chat && !earliest && stages.some(Boolean)) {
    throw new InputError(
      '"chat" is true, but no stage has a chat template (chat_template.jinja, or "chat_template" in ' +
        'tokenizer_config.json). Add a stage that has one, or remove "chat".',
    );
  }
  if (!earliest || chat === false) return [];
  if (chat || (await showsImages(task, sources))) return own.map((template) => template ?? earliest);
  // Choices stay plain: a chat model opens its turn with a sentence, so the likelihood of a bare choice there is noise.
  return task.benchmark === 'question_answer' ? own : [];
}

/** By stage: why its own template cannot be read, as when it was cut off. It counts only where a task needs it. */
export async function brokenTemplates(study: Study, stages: Stages, sources: Sources): Promise<(string | undefined)[]> {
  const faults = deployedTemplates(study, stages).map((template, stage) => {
    try {
      if (template && stages[stage]) compileTemplate(template);
      return undefined;
    } catch (error) {
      const { name } = study.stages[stage]!;
      return `Stage "${name}": its chat template cannot be read (${messageOf(error)}). Copy it again, or set "chat" to false.`;
    }
  });
  if (!faults.some(Boolean)) return [];
  const used = await Promise.all(study.tasks.map((task) => templatesFor(task, study, stages, sources)));
  if (used.every(({ length }) => length === 0)) return [];
  if (stages.every((stage, position) => !stage || faults[position])) throw new InputError(faults.find(Boolean)!);
  return faults;
}

/** By stage. Stages that get the same prompts share one object, and a stage with no model has the first model's. */
export async function prepareForStages(
  task: Task,
  study: Study,
  stages: Stages,
  sources: Sources,
): Promise<PreparedTask[]> {
  const templates = await templatesFor(task, study, stages, sources);
  const contextLength = Math.min(...stages.map((stage) => stage?.checkpoint.contextLength ?? Infinity));
  const templateAt = (stage: number): ChatTemplate | undefined =>
    templates[stages[stage] ? stage : stages.findIndex(Boolean)];
  const byStage: PreparedTask[] = [];
  for (const alike of groupBy([...stages.keys()], (stage) => JSON.stringify(templateAt(stage))).values()) {
    const own = await prepareTask(task, study, sources, templateAt(alike[0]!), contextLength);
    // Templates that differ only in what these items do not use give the same prompts.
    const prepared = byStage.find((other) => other?.keys.join() === own.keys.join()) ?? own;
    for (const stage of alike) byStage[stage] = prepared;
  }
  return byStage;
}

export function promptNotices({ study, stages }: Plan): string[] {
  const asked = [...stages.keys()].filter((stage) => stages[stage]!.model);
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
  return Array.from(
    groupBy(differences, ({ text }) => text),
    ([text, own]) => {
      const names = own.map(({ name }) => name);
      return `${text} A change on ${quotedList(names, 5)} includes what the prompt's form does.`;
    },
  );
}
