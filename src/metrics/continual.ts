/** A_t and F_t of He et al. 2023, along the sequence that leads to each stage. */
import { mean } from '../numbers';
import { pathTo } from '../study/sequences';
import { isPerplexity, type PeakRule, type Stage, type Task } from '../study/study';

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

export interface Forgetting extends Metric {
  /** The tasks that stood highest before they were learned. */
  earlyPeaks: string[];
}

export const PEAK_RULE_WORDS: Record<PeakRule, string> = {
  'all-earlier': 'peak over all earlier training stages',
  'since-learned': 'peak since the task was learned',
  'with-initial': 'peak over all earlier stages, the zero-shot row included',
};

/** The tasks that `path` learned, each with the step that first learned it. Perplexities are left out. */
function learnedAlong({ stages, tasks }: Matrix, path: readonly number[]): { task: number; step: number }[] {
  return tasks.flatMap((entry, task) => {
    const step = path.findIndex((stage) => stages[stage]!.learned.includes(entry.name));
    return step < 0 || isPerplexity(entry) ? [] : [{ task, step }];
  });
}

function meanOver(matrix: Matrix, terms: readonly { task: number; value: number | null }[]): Metric {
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

export function forgettingAt(matrix: Matrix, stage: number, rule: PeakRule): Forgetting {
  const earlier = pathTo(matrix.stages, stage).slice(0, -1);
  const zeroShotRows = matrix.stages[0]!.learned.length === 0 && rule !== 'with-initial' ? 1 : 0;
  const peakFrom = (first: number, task: number): number =>
    Math.max(...earlier.slice(first).map((before) => matrix.scores[before]![task] ?? -Infinity));

  const terms = learnedAlong(matrix, earlier).map(({ task, step }) => {
    const peak = peakFrom(rule === 'since-learned' ? step : zeroShotRows, task);
    const now = matrix.scores[stage]![task] ?? null;
    return {
      task,
      value: now === null || peak === -Infinity ? null : peak - now,
      isEarly: peak > peakFrom(step, task),
    };
  });
  const earlyPeaks = terms.filter(({ isEarly }) => isEarly).map(({ task }) => matrix.tasks[task]!.name);
  return { ...meanOver(matrix, terms), earlyPeaks };
}
