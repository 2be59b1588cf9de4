/** The results file of lm-evaluation-harness from 0.3 on, and of lmms-eval, which has the same shape. */
import { sum } from '../../common/numbers';
import { asText, fieldOf, numberIn } from '../../common/spelling';
import { fieldsIn, generationSetup, scoresIn, settingText, withRevision, type Fields } from './logged-scores';
import type { Log } from './reader';

const PROMPT_FIELDS = ['description', 'doc_to_text', 'doc_to_choice', 'doc_to_target', 'lmms_eval_specific_kwargs'];

/** Lists all tasks under a group, at any depth. One that is named twice, or within itself, counts once. */
function membersOf(file: Fields, task: string, seen = new Set([task])): string[] {
  const own = [fieldOf(file.group_subtasks, task)].flat().filter((member) => typeof member === 'string');
  return own.flatMap((member) => (seen.has(member) ? [] : [member, ...membersOf(file, member, seen.add(member))]));
}

/** `leaves` are the task itself, or the subjects of a group. */
function setupOf(file: Fields, model: Fields, leaves: readonly string[], size?: number): Record<string, string> {
  const config = fieldsIn(file.config);
  const configs = leaves.map((leaf) => fieldsIn(fieldOf(file.configs, leaf)));
  const shots = numberIn(fieldOf(file['n-shot'], leaves[0]!) ?? config.num_fewshot);
  const wording = configs.map((own) => PROMPT_FIELDS.map((field) => own[field] || null));
  const { generation_kwargs: settings, output_type: kind = 'generate_until' } = configs[0]!;
  const generation = { max_tokens: model.max_gen_toks, ...fieldsIn(settings), ...fieldsIn(config.gen_kwargs) };
  const isMultiturn = Boolean(shots && file.chat_template_sha && file.fewshot_as_multiturn);
  const thinking = model.enable_thinking ?? fieldOf(model.chat_template_args, 'enable_thinking');
  return {
    ...(shots !== undefined && { shots: String(shots) }),
    // Python prints a function with its address, which differs between runs.
    ...(wording.flat().some(Boolean) && { prompts: JSON.stringify(wording).replace(/ at 0x[\da-f]+/g, '') }),
    ...('limit' in config && { items: asText(size ?? config.limit ?? 'all') }),
    template: settingText(file.chat_template_sha || null, file.system_instruction_sha || null, isMultiturn),
    thinking: settingText(thinking, model.think_end_token, model.reasoning_effort),
    ...(/^generate/i.test(asText(kind)) && generationSetup(generation)),
  };
}

export function harnessLog(file: Fields, results: [string, Fields][]): Log {
  const model = fieldsIn(fieldsIn(file.config).model_args);
  const rows = results.flatMap(([task, row]) => {
    const scores = scoresIn(task, row, (metric) => fieldOf(fieldOf(file.higher_is_better, task), metric));
    return task.trim() === '' ? [] : { task, members: membersOf(file, task), scores };
  });
  // The largest group is entered last, so it is the one that a subject folds into.
  const groups = rows.filter(({ scores }) => scores.length > 0).sort((a, b) => a.members.length - b.members.length);
  const groupOf = new Map(groups.flatMap(({ task, members }) => members.map((member) => [member, task])));
  const sizeOf = (task: string): number => numberIn(fieldOf(fieldOf(file['n-samples'], task), 'effective')) ?? NaN;
  const scores = rows.flatMap(({ task, members, scores: own }) => {
    const subjects = members.filter((member) => membersOf(file, member).length === 0);
    const leaves = subjects.length > 0 ? subjects : [task];
    const size = sum(leaves.map(sizeOf)) || undefined;
    const setup = setupOf(file, model, leaves, size);
    return own.map((score) => ({ ...score, size, setup, group: groupOf.get(task) }));
  });
  const unread = rows.flatMap(({ task, members, scores: own }) => (own.length + members.length > 0 ? [] : task));
  const adapter = model.peft ?? model.delta ?? model.lora_local_path;
  const name = withRevision(model.pretrained ?? model.model ?? model.model_version ?? file.model_name, model.revision);
  return {
    scores,
    unread,
    ...(adapter ? { model: withRevision(adapter, model.revision), base: name } : { model: name }),
  };
}
