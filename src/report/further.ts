/** The other summaries of continual learning. Papers differ in their divisors, so each variant is named. */
import { mean } from '../common/numbers';
import { pathTo } from '../study/sequences';
import { isComparable } from './comparable';
import { learnedAlong, meanOver } from '../metrics/continual';
import { matrixOf, type Report } from './report';

export const FURTHER_METRICS = {
  backwardTransfer: [
    'BWT',
    'Backward transfer: the mean change of the older tasks since each was learned (divisor T − 1)',
  ],
  backwardTransferOverAll: ['BWT ÷ T', 'The same sum divided by all T tasks, as GEM’s code and CoIN do'],
  forwardTransfer: [
    'FWT',
    'Forward transfer: a task’s score just before it was learned, less its zero-shot score (divisor T − 1)',
  ],
  forwardTransferOverAll: ['FWT ÷ T', 'The same sum divided by all T tasks'],
  meanAverage: ['MAA', 'The mean of Aₜ over the stages so far (rows first)'],
  meanWhenLearned: ['MFT', 'The mean of each task’s score at the stage that learned it'],
} as const;

export type FurtherMetrics = Record<keyof typeof FURTHER_METRICS, number | null>;

export function furtherMetrics(report: Report, stage: number): FurtherMetrics {
  const matrix = matrixOf(report);
  const path = pathTo(matrix.stages, stage);
  const learned = learnedAlong(matrix, path);
  const change = (task: number, from: number, to: number): { task: number; value: number | null } => {
    const [before, after] = [matrix.scores[from]![task] ?? null, matrix.scores[to]![task] ?? null];
    return {
      task,
      value: before === null || after === null || !isComparable(report, from, to, task) ? null : after - before,
    };
  };
  const backward = learned.flatMap(({ task, step }) => (path[step] === stage ? [] : change(task, path[step]!, stage)));
  const forward = learned.flatMap(({ task, step }) => (step < 2 ? [] : change(task, 0, path[step - 1]!)));
  const overAll = (terms: typeof backward): number | null => {
    const { value } = meanOver(matrix, terms);
    return value && (value * terms.length) / learned.length;
  };
  const averages = path
    .slice(Math.min(path.length, ...learned.map(({ step }) => step)))
    .map((one) => ({ value: report.average[one] ?? null }));
  return {
    backwardTransfer: meanOver(matrix, backward).value,
    backwardTransferOverAll: overAll(backward),
    forwardTransfer: meanOver(matrix, forward).value,
    forwardTransferOverAll: overAll(forward),
    meanAverage:
      averages.length > 0 && averages.every(({ value }) => value !== null)
        ? mean(averages.map(({ value }) => value!))
        : null,
    meanWhenLearned: meanOver(
      matrix,
      learned.map(({ task, step }) => ({ task, value: matrix.scores[path[step]!]![task] ?? null })),
    ).value,
  };
}
