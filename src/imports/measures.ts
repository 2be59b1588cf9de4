/** The columns of the matrix: a task's headline, its other metrics, and the groups that its subjects fold into. */
import { groupBy } from '../common/groups';
import { mean, sum } from '../common/numbers';
import type { ScoreRecord } from '../result/reading';
import { directionOf, isPerplexityName, keyOf } from './names';

export interface Measure {
  name: string;
  task: string;
  metric?: string;
  /** The keys are the stages' names. */
  records: Map<string, ScoreRecord>;
  isHeadline: boolean;
  /** A part is shown, but another column gets the verdict. */
  isPart: boolean;
  isPerplexity: boolean;
  /** It is absent if neither the file nor the name says which way is better. */
  direction?: 'lower' | 'higher';
}

/** The first of these metrics that a task has is its headline. */
const HEADLINES = [
  /^acc_norm\b/i,
  /^acc(uracy)?\b/i,
  /^exact_match\b/i,
  /cider\b/i,
  /^(em|f1|mcc|score)\b|^pass|acc/i,
  /^word_perplexity\b/i,
  /perplexity|^ppl\b/i,
];
/** Ebbline's own GSM8K is scored as the strict filter does, and its MGSM, which has none, as the flexible one. */
const FILTERS = [/strict/i, /flexible/i];
/** The metrics that one pattern matches are one measure in several forms. */
const FORMS = [/^acc(_norm|_mutual_info|_bytes)?$/i, /perplexity$|^bits_per_byte$/i];
/** Logs that state no groups name their subjects like this. */
const SUBJECT = /^(hendrycksTest|(?:lukaemon_)?c?mmlu(?:_pro)?|ceval(?:-valid)?|bbh|blimp)[-_](?!pro$|redux)\w{3,}$/i;
const FEWEST_SUBJECTS = 5;

function rankIn(patterns: readonly RegExp[], text: string): number {
  const rank = patterns.findIndex((pattern) => pattern.test(text));
  return rank < 0 ? patterns.length : rank;
}

/** Sorts metrics such as "exact_match, strict-match" so that the headline comes first. */
export const byPreference = (a: string, b: string): number =>
  rankIn(HEADLINES, a) - rankIn(HEADLINES, b) || rankIn(FILTERS, a) - rankIn(FILTERS, b);

function formOf(metric: string): string {
  const bare = metric.split(',')[0]!;
  return FORMS.find((pattern) => pattern.test(bare))?.source ?? bare;
}

function measuresOfTask(records: readonly ScoreRecord[]): Measure[] {
  const { task } = records[0]!;
  const byMetric = [...groupBy(records, ({ metric = '' }) => metric.toLowerCase())]
    .map(([key, own]) => ({ key, own, scored: own.filter(({ value }) => value !== null).length }))
    .filter(({ scored }, index) => scored > 0 || index === 0)
    .sort((a, b) => b.scored - a.scored || byPreference(a.key, b.key));
  // If no metric is a usual one, as with MME's two scores, none takes the task's bare name.
  const hasHeadline = byMetric.length === 1 || rankIn(HEADLINES, byMetric[0]!.key) < HEADLINES.length;
  return byMetric.map(({ key, own }, index) => {
    const { metric } = own[0]!;
    const stated = own.find(({ isLowerBetter }) => isLowerBetter !== undefined)?.isLowerBetter;
    const subject = metric && !/^(score|value)$/i.test(metric) ? metric : task;
    return {
      name: index === 0 && hasHeadline ? task : `${task} (${metric ?? 'score'})`,
      task,
      metric,
      records: new Map(own.map((record) => [record.stage, record])),
      isHeadline: index === 0,
      isPart: byMetric.slice(0, index).some((earlier) => formOf(earlier.key) === formOf(key)),
      isPerplexity: isPerplexityName(subject),
      direction: stated === undefined ? directionOf(subject) : stated ? 'lower' : 'higher',
    };
  });
}

export const isScoredAt = ({ records }: Measure, stage: string): boolean =>
  typeof records.get(stage)?.value === 'number';

/** The plain mean of the subjects, at each stage that has them all. Their items differ, so their errors are independent. */
function meanOf(name: string, subjects: readonly Measure[]): Measure {
  const stages = [...subjects[0]!.records.keys()].filter((stage) => subjects.every((own) => isScoredAt(own, stage)));
  const records = stages.map((stage): [string, ScoreRecord] => {
    const own = subjects.map((subject) => subject.records.get(stage)!);
    const error = Math.sqrt(sum(own.map((record) => (record.error ?? NaN) ** 2))) / own.length;
    const settings = own.flatMap(({ setup = {} }) => Object.entries(setup));
    const aspects = groupBy(settings, ([aspect]) => aspect);
    const setup = Array.from(aspects, ([aspect, all]) => [aspect, [...new Set(all.map(([, value]) => value))].join()]);
    const value = mean(own.map((record) => record.value!));
    return [stage, { stage, task: name, value, error: error || undefined, setup: Object.fromEntries(setup) }];
  });
  return { ...subjects[0]!, name, task: name, records: new Map(records), isPart: false };
}

const statedGroup = ({ records }: Measure): string | undefined =>
  [...records.values()].find(({ group }) => group)?.group;

/** The columns that get verdicts come first, and the parts after them. */
export function measuresOf(records: readonly ScoreRecord[]): Measure[] {
  // Grouping by spelling first saves computing a key for each of a large table's cells.
  const spellings = groupBy(records, ({ task }) => task).values();
  const tasks = groupBy(spellings, (own) => keyOf(own[0]!.task)).values();
  const measures = [...tasks].flatMap((own) => measuresOfTask(own.flat()));
  const headlines = measures.filter(({ isHeadline }) => isHeadline);

  const folded = new Set<string>();
  for (const [name, subjects] of groupBy(headlines, (own) => statedGroup(own) ?? SUBJECT.exec(own.task)?.[1])) {
    if (name === undefined || (subjects.length < FEWEST_SUBJECTS && !subjects.some(statedGroup))) continue;
    const stated = headlines.find(({ task }) => keyOf(task) === keyOf(name));
    if (!stated && subjects.some(({ metric }) => metric !== subjects[0]!.metric)) continue;
    const group = stated ?? meanOf(name, subjects);
    if (!stated && group.records.size > 0) measures.push(group);
    // A subject that was scored at a stage where its group was not keeps a verdict of its own.
    for (const subject of subjects) {
      const stages = [...subject.records.keys()].filter((stage) => isScoredAt(subject, stage));
      if (stages.every((stage) => isScoredAt(group, stage))) folded.add(subject.task);
    }
  }
  return measures
    .filter(({ task, isHeadline, isPart }) => isHeadline || !isPart || !folded.has(task))
    .map((measure) => ({ ...measure, isPart: measure.isPart || folded.has(measure.task) }))
    .sort((a, b) => Number(a.isPart) - Number(b.isPart));
}
