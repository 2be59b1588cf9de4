/** A_t and F_t of He et al. 2023, along the sequence that leads to each stage. */
import { mean } from '../common/numbers';
import { parentOf, pathTo } from '../study/sequences';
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

export interface Forgetting extends Fall {
  terms: Term[];
}

export const PEAK_RULE_WORDS: Record<PeakRule, string> = {
  'all-earlier': 'peak over all earlier training stages',
  'since-learned': 'peak since the task was learned',
  'with-initial': 'peak over all earlier stages, the zero-shot row included',
};

/** The tasks that `path` learned, each with the step that first learned it. Those that are better when low are left out. */
export function learnedAlong({ stages, tasks }: Matrix, path: readonly number[]): { task: number; step: number }[] {
  const steps = new Map<string, number>();
  path.forEach((stage, step) => stages[stage]!.learned.forEach((name) => steps.set(name, steps.get(name) ?? step)));
  return tasks.flatMap((entry, task) =>
    !steps.has(entry.name) || isLowerBetter(entry) ? [] : { task, step: steps.get(entry.name)! },
  );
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

/** By task, along a path: its best stage that the rule admits, and its best since it was learned. */
type Peaks = { peak?: number; sinceLearned?: number; isLearned: boolean }[];

/** The peaks of a path, from those of the path up to the stage before. So a long sequence is walked only once. */
function peaksWith({ stages, tasks, scores }: Matrix, before: Peaks | undefined, stage: number, rule: PeakRule): Peaks {
  const learned = new Set(stages[stage]!.learned);
  const isAdmitted = rule === 'with-initial' || stage > 0 || learned.size > 0;
  return tasks.map(({ name }, task) => {
    const [{ peak, sinceLearned, isLearned: was = false } = {}, score] = [before?.[task], scores[stage]![task] ?? NaN];
    const best = (old: number | undefined, counts: boolean): number | undefined =>
      counts && score >= (old === undefined ? -Infinity : scores[old]![task]!) ? stage : old;
    const isLearned = was || learned.has(name);
    const since = best(sinceLearned, isLearned);
    return { peak: rule === 'since-learned' ? since : best(peak, isAdmitted), sinceLearned: since, isLearned };
  });
}

/** F_t without the lists of candidates, which are as long as the sequence. */
export interface Fall extends Metric {
  terms: Omit<Term, 'candidates' | 'sinceLearned'>[];
  /** The tasks that stood highest before they were learned. */
  earlyPeaks: string[];
}

function fallFrom(matrix: Matrix, peaks: Peaks, stage: number): Fall {
  const { tasks, scores } = matrix;
  const terms = peaks.flatMap(({ peak: peakStage, isLearned }, task) => {
    if (!isLearned || isLowerBetter(tasks[task]!)) return [];
    const fall = peakStage === undefined ? NaN : scores[peakStage]![task]! - (scores[stage]![task] ?? NaN);
    return { task, peakStage, value: Number.isNaN(fall) ? null : fall };
  });
  const early = terms.filter(({ task, peakStage }) => peakStage !== peaks[task]!.sinceLearned);
  return { ...meanOver(matrix, terms), terms, earlyPeaks: early.map(({ task }) => tasks[task]!.name) };
}

/** F_t at every stage. */
export function fallsOf(matrix: Matrix, rule: PeakRule): Fall[] {
  const peaks: Peaks[] = [];
  return matrix.stages.map((_, stage) => {
    const before = peaks[parentOf(matrix.stages, stage) ?? -1];
    peaks.push(peaksWith(matrix, before, stage, rule));
    return fallFrom(matrix, before ?? [], stage);
  });
}

export function forgettingAt(matrix: Matrix, stage: number, rule: PeakRule): Forgetting {
  const earlier = pathTo(matrix.stages, stage).slice(0, -1);
  const peaks = earlier.reduce<Peaks | undefined>((before, one) => peaksWith(matrix, before, one, rule), undefined);
  const fall = fallFrom(matrix, peaks ?? [], stage);
  const terms = fall.terms.map((term) => ({
    ...term,
    candidates: peakCandidates(matrix, earlier, term.task, rule),
    sinceLearned: peakCandidates(matrix, earlier, term.task, 'since-learned'),
  }));
  return { ...fall, terms };
}

/** Whether a task that was learned by now stands below the first stage, which had not learned it. */
export function isBelowZeroShot(matrix: Matrix, stage: number, task: number): boolean {
  const learned = learnedAlong(matrix, pathTo(matrix.stages, stage)).find((one) => one.task === task);
  return (
    learned !== undefined && learned.step > 0 && (matrix.scores[stage]![task] ?? NaN) < (matrix.scores[0]![task] ?? NaN)
  );
}
