/** The results file of lm-evaluation-harness from 0.3 on, and of lmms-eval, which has the same shape. */
import * as v from 'valibot';
import { InputError } from '../../errors';
import { sum } from '../../numbers';
import { asText, numberIn, withLowerKeys } from '../../spelling';

const Fields = v.record(v.string(), v.unknown());
const Settings = v.pipe(v.unknown(), v.transform(withLowerKeys), Fields);
const byTask = <T extends v.GenericSchema>(entry: T): v.GenericSchema<unknown, Record<string, v.InferOutput<T>>> =>
  v.fallback(v.record(v.string(), entry), {} as never) as never;

const ResultsSchema = v.object({
  results: v.record(v.string(), Fields),
  config: v.fallback(Settings, {}),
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

/** The first that a task has is its headline. */
const METRICS = [
  /^acc_norm$/i,
  /^acc$/i,
  /^exact_match$/i,
  /cider$/i,
  /^em$|^f1$|^mcc$|^pass|acc/i,
  /^word_perplexity$/i,
  /perplexity|^ppl$/i,
];
/** Older files do not say which metrics are better when low. */
const NOT_A_SCORE =
  /stderr|^sample_|^samples$|^likelihood_difference$|^pct_stereotype$|^bits_per_byte$|^[wct]er$|loss|error|^mae$|^r?mse$/i;
const PROMPT_FIELDS = ['description', 'doc_to_text', 'doc_to_choice', 'doc_to_target', 'lmms_eval_specific_kwargs'];

export const isPerplexityMetric = (metric: string): boolean => /perplexity|^ppl$/i.test(metric);

export function headlineOf<T>(candidates: readonly T[], nameOf: (candidate: T) => string): T | undefined {
  return METRICS.map((pattern) => candidates.find((one) => pattern.test(nameOf(one)))).find(Boolean) ?? candidates[0];
}

export interface Total {
  metric: string;
  filter?: string;
  value: number;
  items?: number;
  shots?: number;
  /** What is known of how it was asked. */
  setup: Record<string, string>;
  /** The tasks that a group is made of. */
  members: string[];
}

export interface HarnessResults {
  /** The model, or the adapter on it. */
  model: string;
  /** Such as "step1000". */
  step?: string;
  totals: Map<string, Total>;
  /** Tasks with no metric of which more is better, and no perplexity. */
  unread: string[];
}

function modelOf({ config, model_name }: v.InferOutput<typeof ResultsSchema>): Pick<HarnessResults, 'model' | 'step'> {
  const given = config.model_args ?? {};
  const settings = withLowerKeys(
    typeof given === 'string' ? Object.fromEntries(given.split(',').map((pair) => pair.trim().split('='))) : given,
  ) as Record<string, unknown>;
  const model = asText(settings.peft ?? settings.delta ?? settings.pretrained ?? settings.model ?? model_name);
  const revision = asText(settings.revision ?? 'main');
  const step = /(step|checkpoint|iter|epoch)[-_]?\d+/i.exec(`${revision} ${model}`)?.[0];
  return { model: revision === 'main' ? model : `${model}@${revision}`, step };
}

export function readHarnessResults(value: unknown, label: string): HarnessResults {
  const parsed = v.safeParse(ResultsSchema, withLowerKeys(value));
  if (!parsed.success)
    throw new InputError(`${label}: its "results" are not the harness's. Give the results file as it was written.`);
  const file = parsed.output;
  /** A group that is named twice, or within itself, counts once. */
  const membersOf = (task: string, seen = new Set([task])): string[] =>
    (Object.hasOwn(file.group_subtasks, task) ? file.group_subtasks[task]! : []).flatMap((member) => {
      if (seen.has(member)) return [];
      const own = membersOf(member, seen.add(member));
      return own.length > 0 ? own : member;
    });

  function totalOf(task: string, row: Record<string, unknown>): Total | undefined {
    const scores = Object.entries(row).flatMap(([key, written]) => {
      const score = numberIn(written);
      const [metric = '', filter] = key.split(',');
      const isUsable =
        isPerplexityMetric(metric) || (!NOT_A_SCORE.test(metric) && file.higher_is_better[task]?.[metric] !== false);
      return score !== undefined && isUsable && !/stderr/i.test(metric) ? { metric, filter, value: score } : [];
    });
    const headline = headlineOf(
      scores.toSorted((a, b) => Number(/strict/i.test(b.filter ?? '')) - Number(/strict/i.test(a.filter ?? ''))),
      ({ metric }) => metric,
    );
    const members = membersOf(task);
    const leaves = members.length > 0 ? members : [task];
    const shots = numberIn(file['n-shot'][leaves[0]!] ?? file.config.num_fewshot);
    const sizes = leaves.map((leaf) => numberIn(file['n-samples'][leaf]?.effective) ?? NaN);
    const items = sum(sizes) || undefined;
    const wording = leaves.map((leaf) => PROMPT_FIELDS.map((field) => file.configs[leaf]?.[field] || null));
    const template = [file.chat_template_sha, file.system_instruction_sha].map((part) => part || null);
    const setup = {
      ...(shots !== undefined && { shots: String(shots) }),
      ...(wording.flat().some(Boolean) && {
        prompts: JSON.stringify([wording, template]).replace(/ at 0x[\da-f]+/g, ''),
      }),
      ...('limit' in file.config && { items: asText(items ?? file.config.limit ?? 'all') }),
    };
    return headline && { ...headline, items, shots, setup, members };
  }

  const read = Object.entries(file.results)
    .filter(([task]) => task.trim() !== '')
    .map(([task, row]) => [task, totalOf(task, row)] as const);
  return {
    ...modelOf(file),
    totals: new Map(read.flatMap(([task, total]) => (total ? [[task, total]] : []))),
    unread: read.flatMap(([task, total]) => (total || membersOf(task).length > 0 ? [] : task)),
  };
}
