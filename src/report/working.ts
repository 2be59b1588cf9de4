/** Writes out the arithmetic of A_t and F_t, and lists the cells that go into it. */
import { pathTo } from '../study/sequences';
import { forgettingAt, learnedAlong } from '../metrics/continual';
import { matrixOf, type Report } from './report';
import { formatValue } from './wording';

export type Metric = 'average' | 'forgetting';
export type Place = [stage: number, task: number];

export interface Working {
  cells: Place[];
  sum: string;
}

/** A term of A_t is one cell. A term of F_t is two: the task's peak and its score at this stage. */
export function termsOf(report: Report, metric: Metric, stage: number): Place[][] {
  const matrix = matrixOf(report);
  if (metric === 'average')
    return learnedAlong(matrix, pathTo(matrix.stages, stage)).map(({ task }) => [[stage, task]]);
  const { terms } = forgettingAt(matrix, stage, report.study.peak);
  return terms.map(({ task, peakStage }) => [peakStage!, stage].map((row) => [row, task]));
}

/** For an exercise, `blanks` lists the tasks whose first score is left blank. The outcome is then left out too. */
export function workingOf(
  report: Report,
  metric: Metric,
  stage: number,
  blanks: readonly number[] = [],
): Working | undefined {
  const value = report[metric][stage] ?? null;
  if (value === null) return undefined;
  const terms = termsOf(report, metric, stage);
  const write = ([row, task]: Place, position: number): string =>
    position === 0 && blanks.includes(task) ? '□' : formatValue(report.scores[row]![task]);
  const added = terms
    .map((cells) => cells.map(write).join(' − '))
    .map((term) => (metric === 'forgetting' && terms.length > 1 ? `(${term})` : term))
    .join(' + ');
  const outcome = blanks.length > 0 ? '' : ` = ${formatValue(value)}`;
  return { cells: terms.flat(), sum: `(${added}) ÷ ${terms.length}${outcome}` };
}
