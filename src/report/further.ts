/** The continual-learning metrics other than A_t and F_t. Papers differ in their divisors, so each variant is named. */
import { mean } from '../common/numbers';
import { learnedAlong, scoreChange } from '../metrics/continual';
import { pathTo } from '../study/sequences';
import { isComparable, matrixOf, type Report } from './report';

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

const meanOfAll = (values: readonly (number | null)[]): number | null =>
  values.length > 0 && values.every((value) => value !== null) ? mean(values) : null;

export function furtherMetrics(report: Report, stage: number): FurtherMetrics {
  const path = pathTo(report.study.stages, stage);
  const learned = learnedAlong(matrixOf(report), path);
  const change = (task: number, from: number, to: number): number | null =>
    isComparable(report, from, to, task) ? scoreChange(matrixOf(report), task, from, to) : null;
  const backward = learned.flatMap(({ task, step }) => (path[step] === stage ? [] : change(task, path[step]!, stage)));
  const forward = learned.flatMap(({ task, step }) => (step < 2 ? [] : change(task, 0, path[step - 1]!)));
  const [backwardTransfer, forwardTransfer] = [meanOfAll(backward), meanOfAll(forward)];
  const sinceLearning = path.slice(Math.min(path.length, ...learned.map(({ step }) => step)));
  return {
    backwardTransfer,
    backwardTransferOverAll: backwardTransfer && (backwardTransfer * backward.length) / learned.length,
    forwardTransfer,
    forwardTransferOverAll: forwardTransfer && (forwardTransfer * forward.length) / learned.length,
    meanAverage: meanOfAll(sinceLearning.map((one) => report.average[one] ?? null)),
    meanWhenLearned: meanOfAll(learned.map(({ task, step }) => report.scores[path[step]!]![task] ?? null)),
  };
}
