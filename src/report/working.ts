/** A_t and F_t worked out, with the cells that go into them. */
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

/** For A_t a score each, and for F_t a peak and the score now. */
export function termsOf(report: Report, metric: Metric, stage: number): Place[][] {
  const matrix = matrixOf(report);
  return metric === 'average'
    ? learnedAlong(matrix, pathTo(matrix.stages, stage)).map(({ task }) => [[stage, task]])
    : forgettingAt(matrix, stage, report.study.peak).terms.map(({ task, peakStage }) => [
        [peakStage!, task],
        [stage, task],
      ]);
}

/** In the tasks of `blanks` the first score of the term is left open, and then the outcome too. */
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
