/** The results file of lm-evaluation-harness from 0.3 on, and of lmms-eval, which has the same shape. */
import * as v from 'valibot';
import { InputError } from '../../common/errors';
import { sum } from '../../common/numbers';
import { asText, fieldOf, numberIn, withLowerKeys } from '../../common/spelling';
import {
  argumentsIn,
  Fields,
  generationSetup,
  scoresIn,
  Settings,
  settingText,
  withRevision,
  type LoggedResults,
} from './logged-scores';

const byTask = <T extends v.GenericSchema>(entry: T): v.GenericSchema<unknown, Record<string, v.InferOutput<T>>> =>
  v.fallback(v.record(v.string(), entry), {} as never) as never;

const ResultsSchema = v.object({
  results: v.record(v.string(), Fields),
  config: Settings,
  configs: byTask(Settings),
  group_subtasks: byTask(v.array(v.string())),
  higher_is_better: byTask(v.nullable(Fields)),
  'n-shot': byTask(v.unknown()),
  'n-samples': byTask(Settings),
  model_name: v.fallback(v.string(), ''),
  chat_template_sha: v.optional(v.unknown()),
  system_instruction_sha: v.optional(v.unknown()),
  fewshot_as_multiturn: v.optional(v.unknown()),
});

type ResultsFile = v.InferOutput<typeof ResultsSchema>;

const PROMPT_FIELDS = ['description', 'doc_to_text', 'doc_to_choice', 'doc_to_target', 'lmms_eval_specific_kwargs'];

/** All that stands under a group. One that is named twice, or within itself, counts once. */
function membersOf(file: ResultsFile, task: string, seen = new Set([task])): string[] {
  const own = Object.hasOwn(file.group_subtasks, task) ? file.group_subtasks[task]! : [];
  return own.flatMap((member) => (seen.has(member) ? [] : [member, ...membersOf(file, member, seen.add(member))]));
}

/** `leaves` are the task itself, or the subjects of a group. */
function setupOf(file: ResultsFile, model: Fields, leaves: readonly string[], size?: number): Record<string, string> {
  const { config, configs } = file;
  const shots = numberIn(file['n-shot'][leaves[0]!] ?? config.num_fewshot);
  const wording = leaves.map((leaf) => PROMPT_FIELDS.map((field) => configs[leaf]?.[field] || null));
  const { generation_kwargs: generation, output_type: kind = 'generate_until' } = configs[leaves[0]!] ?? {};
  const isMultiturn = Boolean(shots && file.chat_template_sha && file.fewshot_as_multiturn);
  return {
    ...(shots !== undefined && { shots: String(shots) }),
    ...(wording.flat().some(Boolean) && { prompts: JSON.stringify(wording).replace(/ at 0x[\da-f]+/g, '') }),
    ...('limit' in config && { items: asText(size ?? config.limit ?? 'all') }),
    template: settingText(file.chat_template_sha || null, file.system_instruction_sha || null, isMultiturn),
    thinking: settingText(
      model.enable_thinking ?? fieldOf(model.chat_template_args, 'enable_thinking'),
      model.think_end_token,
      model.reasoning_effort,
    ),
    ...(/^generate/i.test(asText(kind)) &&
      generationSetup({
        max_tokens: model.max_gen_toks,
        ...argumentsIn(generation),
        ...argumentsIn(config.gen_kwargs),
      })),
  };
}

export function readHarnessResults(value: unknown, label: string): LoggedResults {
  const parsed = v.safeParse(ResultsSchema, withLowerKeys(value));
  if (!parsed.success)
    throw new InputError(`${label}: its "results" are not the harness's. Give the results file as it was written.`);
  const file = parsed.output;
  const model = argumentsIn(file.config.model_args);
  const rows = Object.entries(file.results)
    .filter(([task]) => task.trim() !== '')
    .map(([task, row]) => ({
      task,
      members: membersOf(file, task),
      scores: scoresIn(task, row, (metric) => fieldOf(file.higher_is_better[task], metric)),
    }));
  const groups = rows
    .filter(({ members, scores }) => members.length > 0 && scores.length > 0)
    .sort((a, b) => a.members.length - b.members.length);
  // The largest group is written last, so it is the one that a subject folds into.
  const groupOf = new Map(groups.flatMap(({ task, members }) => members.map((member) => [member, task])));
  const scores = rows.flatMap(({ task, members, scores: own }) => {
    const subjects = members.filter((member) => membersOf(file, member).length === 0);
    const leaves = subjects.length > 0 ? subjects : [task];
    const size = sum(leaves.map((leaf) => numberIn(file['n-samples'][leaf]?.effective) ?? NaN)) || undefined;
    const setup = setupOf(file, model, leaves, size);
    return own.map((score) => ({ ...score, size, setup, group: groupOf.get(task) }));
  });
  const adapter = model.peft ?? model.delta ?? model.lora_local_path;
  const weights = withRevision(
    model.pretrained ?? model.model ?? model.model_version ?? file.model_name,
    model.revision,
  );
  return {
    model: adapter ? withRevision(adapter, model.revision) : weights,
    base: adapter ? weights : undefined,
    scores,
    unread: rows.flatMap(({ task, members, scores: own }) => (own.length + members.length > 0 ? [] : task)),
  };
}
