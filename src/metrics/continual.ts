/**
 * `metrics` holds the papers' formulas and the statistics, as pure functions of scores. This file has average
 * performance (A_t) and forgetting (F_t) of He et al. 2023, along the sequence that leads to each stage.
 */
import { mean } from '../common/numbers';
import { pathTo, sequencesOf } from '../study/sequences';
import { isLowerBetter, type PeakRule, type Stage, type Task } from '../study/study';

export interface Matrix {
  stages: readonly Pick<Stage, 'name' | 'after' | 'learned'>[];
  tasks: readonly Pick<Task, 'name' | 'benchmark'>[];
  scores: readonly (readonly (number | null)[])[];
}

export interface Metric {
  value: number | null;
  /** The tasks whose missing scores make the value null. */
  missing: string[];
}

/** One older task's part in F_t: its fall from its peak. */
interface Term {
  task: number;
  peakStage?: number;
  value: number | null;
}

/** A term with the earlier stages that could have been its peak, under the given rule and under "since-learned". */
export type ExplainedTerm = Term & { candidates: number[]; sinceLearned: number[] };

export interface Forgetting<T = Term> extends Metric {
  terms: T[];
  /** The tasks that peaked before they were learned. */
  earlyPeaks: string[];
}

export const PEAK_RULE_WORDS: Record<PeakRule, string> = {
  'all-earlier': 'peak over all earlier training stages',
  'since-learned': 'peak since the task was learned',
  'with-initial': 'peak over all earlier stages, the zero-shot row included',
};

/** Returns null if either stage has no score. */
export function scoreChange({ scores }: Matrix, task: number, from: number, to: number): number | null {
  const change = (scores[to]![task] ?? NaN) - (scores[from]![task] ?? NaN);
  return Number.isNaN(change) ? null : change;
}

/** The tasks that `path` learned, each with the step that first learned it. Losses and perplexities are left out. */
export function learnedAlong({ stages, tasks }: Matrix, path: readonly number[]): { task: number; step: number }[] {
  const steps = new Map<string, number>();
  path.forEach((stage, step) => stages[stage]!.learned.forEach((name) => steps.set(name, steps.get(name) ?? step)));
  return tasks.flatMap((entry, task) =>
    !steps.has(entry.name) || isLowerBetter(entry) ? [] : { task, step: steps.get(entry.name)! },
  );
}

function meanOver(matrix: Matrix, terms: readonly Term[]): Metric {
  const missing = terms.filter(({ value }) => value === null).map(({ task }) => matrix.tasks[task]!.name);
  return { value: terms.length > 0 && missing.length === 0 ? mean(terms.map(({ value }) => value!)) : null, missing };
}

export function averageAt(matrix: Matrix, stage: number): Metric {
  const learned = learnedAlong(matrix, pathTo(matrix.stages, stage));
  const terms = learned.map(({ task }) => ({ task, value: matrix.scores[stage]![task] ?? null }));
  return meanOver(matrix, terms);
}

/** The entry with the highest value. The later entry wins a tie. */
export function bestOf<T>(entries: readonly T[], valueOf: (entry: T) => number): T | undefined {
  if (entries.length === 0) return undefined;
  return entries.reduce((best, entry) => (valueOf(best) > valueOf(entry) ? best : entry));
}

/** The peak rule: which scored stages of a path may be the task's peak. A task that is never learned may peak anywhere. */
export function peakCandidates(matrix: Matrix, path: readonly number[], task: number, rule: PeakRule): number[] {
  const { stages, tasks, scores } = matrix;
  const learnedAt = path.findIndex((stage) => stages[stage]!.learned.includes(tasks[task]!.name));
  const zeroShotRows = stages[0]!.learned.length === 0 ? 1 : 0;
  const firstStep = { 'all-earlier': zeroShotRows, 'since-learned': learnedAt, 'with-initial': 0 }[rule];
  return path.slice(learnedAt < 0 ? 0 : firstStep).filter((stage) => !Number.isNaN(scores[stage]![task] ?? NaN));
}

/** F_t at each step of a path. A trainer's log has thousands of steps, so each task's peak is carried along. */
function forgettingAlong(matrix: Matrix, path: readonly number[], rule: PeakRule): Forgetting[] {
  const steps = path.map((): Omit<Forgetting, keyof Metric> => ({ terms: [], earlyPeaks: [] }));
  for (const { task, step: learnedAt } of learnedAlong(matrix, path)) {
    const candidates = new Set(peakCandidates(matrix, path, task, rule));
    let peakStage: number | undefined;
    path.forEach((stage, step) => {
      const value = peakStage === undefined ? null : scoreChange(matrix, task, stage, peakStage);
      if (step > learnedAt) {
        steps[step]!.terms.push({ task, peakStage, value });
        if ((peakStage ?? Infinity) < path[learnedAt]!) steps[step]!.earlyPeaks.push(matrix.tasks[task]!.name);
      }
      if (candidates.has(stage) && (value ?? 0) <= 0) peakStage = stage;
    });
  }
  return steps.map((step) => ({ ...meanOver(matrix, step.terms), ...step }));
}

export function forgettingByStage(matrix: Matrix, rule: PeakRule): Forgetting[] {
  const byStage: Forgetting[] = [];
  for (const path of sequencesOf(matrix.stages))
    forgettingAlong(matrix, path, rule).forEach((forgetting, step) => (byStage[path[step]!] = forgetting));
  return byStage;
}

export function forgettingAt(matrix: Matrix, stage: number, rule: PeakRule): Forgetting<ExplainedTerm> {
  const path = pathTo(matrix.stages, stage);
  const forgetting = forgettingAlong(matrix, path, rule).at(-1)!;
  const terms = forgetting.terms.map((term) => ({
    ...term,
    candidates: peakCandidates(matrix, path.slice(0, -1), term.task, rule),
    sinceLearned: peakCandidates(matrix, path.slice(0, -1), term.task, 'since-learned'),
  }));
  return { ...forgetting, terms };
}

/** Whether a task that has been learned scores below the first stage, which had not learned it. */
export function isBelowZeroShot(matrix: Matrix, stage: number, task: number): boolean {
  const learned = learnedAlong(matrix, pathTo(matrix.stages, stage)).find((one) => one.task === task);
  return learned !== undefined && learned.step > 0 && (scoreChange(matrix, task, 0, stage) ?? 0) < 0;
}
