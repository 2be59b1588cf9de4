/** The columns of the matrix: a task's headline, its other metrics, and the groups that its subjects fold into. */
import { groupBy } from '../common/groups';
import { mean, sum } from '../common/numbers';
import type { ScoreRecord } from '../result/reading';
import { directionOf, isPerplexityName, keyOf } from './names';

export interface Measure<T extends ScoreRecord = ScoreRecord> {
  name: string;
  task: string;
  metric?: string;
  /** By stage's name. */
  records: Map<string, T>;
  isHeadline: boolean;
  /** It is shown, and another column gets the verdict. */
  isPart: boolean;
  isPerplexity: boolean;
  /** Absent where neither the file nor the name says. */
  direction?: 'lower' | 'higher';
}

/** The first that a task has is its headline. */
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

/** Of metrics such as "exact_match, strict-match": the one that should be the headline comes first. */
export const byPreference = (a: string, b: string): number =>
  rankIn(HEADLINES, a) - rankIn(HEADLINES, b) || rankIn(FILTERS, a) - rankIn(FILTERS, b);

function formOf(metric: string): string {
  const bare = metric.split(',')[0]!;
  return FORMS.find((pattern) => pattern.test(bare))?.source ?? bare;
}

function measuresOfTask<T extends ScoreRecord>(records: readonly T[]): Measure<T>[] {
  const { task } = records[0]!;
  const byMetric = [...groupBy(records, ({ metric = '' }) => metric.toLowerCase())]
    .map(([key, own]) => ({ key, own, scored: own.filter(({ value }) => value !== null).length }))
    .filter(({ scored }, index) => scored > 0 || index === 0)
    .sort((a, b) => b.scored - a.scored || byPreference(a.key, b.key));
  // Where no metric is the usual one, as with MME's two scores, none stands for the task.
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

const scoredAt = ({ records }: Measure, stage: string): boolean => (records.get(stage)?.value ?? null) !== null;

/** The plain mean of the subjects, at each stage that has them all. Their items differ, so their errors are independent. */
function meanOf(name: string, subjects: readonly Measure[]): Measure {
  const stages = [...subjects[0]!.records.keys()].filter((stage) => subjects.every((own) => scoredAt(own, stage)));
  const records = stages.map((stage): [string, ScoreRecord] => {
    const own = subjects.map((subject) => subject.records.get(stage)!);
    const error = Math.sqrt(sum(own.map((record) => (record.error ?? NaN) ** 2))) / own.length;
    const aspects = groupBy(
      own.flatMap(({ setup = {} }) => Object.entries(setup)),
      ([aspect]) => aspect,
    );
    const setup = Array.from(aspects, ([aspect, all]) => [aspect, [...new Set(all.map(([, value]) => value))].join()]);
    const value = mean(own.map((record) => record.value!));
    return [stage, { stage, task: name, value, error: error || undefined, setup: Object.fromEntries(setup) }];
  });
  return { ...subjects[0]!, name, task: name, records: new Map(records), isPart: false };
}

/** The wholes come first, and the parts after them. */
export function measuresOf<T extends ScoreRecord>(records: readonly T[]): Measure<T | ScoreRecord>[] {
  const spellings = [...groupBy(records, ({ task }) => task)];
  const tasks = [...groupBy(spellings, ([task]) => keyOf(task)).values()];
  const measures = tasks.flatMap((own) => measuresOfTask(own.flatMap(([, spelled]) => spelled)));
  const headlines = measures.filter(({ isHeadline }) => isHeadline);
  const statedGroup = ({ records: own }: Measure): string | undefined =>
    [...own.values()].find(({ group }) => group)?.group;
  const groups = [...groupBy(headlines, (own) => statedGroup(own) ?? SUBJECT.exec(own.task)?.[1])].filter(
    ([name, subjects]) => name !== undefined && (subjects.length >= FEWEST_SUBJECTS || subjects.some(statedGroup)),
  );

  const [added, folded]: [Measure[], Set<string>] = [[], new Set()];
  for (const [name, subjects] of groups) {
    const stated = headlines.find(({ task }) => keyOf(task) === keyOf(name!));
    if (!stated && subjects.some(({ metric }) => metric !== subjects[0]!.metric)) continue;
    const group = stated ?? meanOf(name!, subjects);
    if (!stated && group.records.size > 0) added.push(group);
    // A subject that was scored where its group was not has to speak for itself.
    for (const subject of subjects) {
      const isCovered = [...subject.records.keys()].every(
        (stage) => !scoredAt(subject, stage) || scoredAt(group, stage),
      );
      if (isCovered) folded.add(subject.task);
    }
  }
  const all = [...measures, ...added]
    .filter(({ task, isHeadline, isPart }) => isHeadline || !isPart || !folded.has(task))
    .map((measure) => ({ ...measure, isPart: measure.isPart || folded.has(measure.task) }));
  return [...all.filter(({ isPart }) => !isPart), ...all.filter(({ isPart }) => isPart)];
}
