/** A_t and F_t of He et al. 2023, along the sequence that leads to each stage. */
import { mean } from '../numbers';
import { pathTo } from '../study/sequences';
import { isLowerBetter, type PeakRule, type Stage, type Task } from '../study/study';

export interface Matrix {
  stages: readonly Pick<Stage, 'name' | 'after' | 'learned'>[];
  tasks: readonly Pick<Task, 'name' | 'benchmark'>[];
  scores: readonly (readonly (number | null)[])[];
}

export interface Metric {
  value: number | null;
  /** The tasks whose score at this stage it needs and does not have. */
  missing: string[];
}

/** One old task's part in F_t. */
export interface Term {
  task: number;
  /** The earlier stages with a score that the peak rule admits, and those from the task's learning on. */
  candidates: number[];
  sinceLearned: number[];
  peakStage?: number;
  value: number | null;
}

export interface Forgetting extends Metric {
  terms: Term[];
  /** The tasks that stood highest before they were learned. */
  earlyPeaks: string[];
}

export const PEAK_RULE_WORDS: Record<PeakRule, string> = {
  'all-earlier': 'peak over all earlier training stages',
  'since-learned': 'peak since the task was learned',
  'with-initial': 'peak over all earlier stages, the zero-shot row included',
};

/** The tasks that `path` learned, each with the step that first learned it. Those that are better when low are left out. */
export function learnedAlong({ stages, tasks }: Matrix, path: readonly number[]): { task: number; step: number }[] {
  return tasks.flatMap((entry, task) => {
    const step = path.findIndex((stage) => stages[stage]!.learned.includes(entry.name));
    return step < 0 || isLowerBetter(entry) ? [] : [{ task, step }];
  });
}

export function meanOver(matrix: Matrix, terms: readonly { task: number; value: number | null }[]): Metric {
  const missing = terms.filter(({ value }) => value === null).map(({ task }) => matrix.tasks[task]!.name);
  return { value: terms.length > 0 && missing.length === 0 ? mean(terms.map(({ value }) => value!)) : null, missing };
}

export function averageAt(matrix: Matrix, stage: number): Metric {
  const learned = learnedAlong(matrix, pathTo(matrix.stages, stage));
  return meanOver(
    matrix,
    learned.map(({ task }) => ({ task, value: matrix.scores[stage]![task] ?? null })),
  );
}

/** The latest of the best. */
export function bestOf(stages: readonly number[], merit: (stage: number) => number): number | undefined {
  return stages.reduce<number | undefined>(
    (best, stage) => (best !== undefined && merit(best) > merit(stage) ? best : stage),
    undefined,
  );
}

/** The stages of a path that have a score, and that the rule admits. A task that it never learned may peak anywhere. */
export function peakCandidates(
  { stages, tasks, scores }: Matrix,
  path: readonly number[],
  task: number,
  rule: PeakRule,
): number[] {
  const learnedAt = path.findIndex((stage) => stages[stage]!.learned.includes(tasks[task]!.name));
  const zeroShotRows = stages[0]!.learned.length === 0 ? 1 : 0;
  const firstStep = { 'all-earlier': zeroShotRows, 'since-learned': learnedAt, 'with-initial': 0 }[rule];
  return path.slice(learnedAt < 0 ? 0 : firstStep).filter((stage) => !Number.isNaN(scores[stage]![task] ?? NaN));
}

export function forgettingAt(matrix: Matrix, stage: number, rule: PeakRule): Forgetting {
  const earlier = pathTo(matrix.stages, stage).slice(0, -1);
  const terms = learnedAlong(matrix, earlier).map(({ task }): Term => {
    const scoreAt = (one: number): number => matrix.scores[one]![task] ?? NaN;
    const candidates = peakCandidates(matrix, earlier, task, rule);
    const sinceLearned = peakCandidates(matrix, earlier, task, 'since-learned');
    const peakStage = bestOf(candidates, scoreAt);
    const fall = peakStage === undefined ? NaN : scoreAt(peakStage) - scoreAt(stage);
    return { task, candidates, sinceLearned, peakStage, value: Number.isNaN(fall) ? null : fall };
  });
  const earlyPeaks = terms
    .filter(({ peakStage, sinceLearned }) => peakStage !== undefined && !sinceLearned.includes(peakStage))
    .map(({ task }) => matrix.tasks[task]!.name);
  return { ...meanOver(matrix, terms), terms, earlyPeaks };
}

/** Whether a task that was learned by now stands below the first stage, which had not learned it. */
export function isBelowZeroShot(matrix: Matrix, stage: number, task: number): boolean {
  const learned = learnedAlong(matrix, pathTo(matrix.stages, stage)).find((one) => one.task === task);
  return (
    learned !== undefined && learned.step > 0 && (matrix.scores[stage]![task] ?? NaN) < (matrix.scores[0]![task] ?? NaN)
  );
}
