/** A cell against the same task at another stage. */
import { parentOf } from '../../study/sequences';
import { isLowerBetter, isPerplexity } from '../../study/study';
import { isComparable } from '../comparable';
import type { Report } from '../report';
import type { Comparison } from '../../metrics/statistics/samples';
import { formatChange, valueAt } from '../wording';

/** A change that is surely smaller than this is no change to speak of. */
export const MARGIN = { points: 3, percent: 1 };

export interface Change {
  /** A difference of scores, or else a change in per cent. */
  text: string;
  interval?: string;
  /** Absent while the run lasts, and where nothing changed or noise or the setup may be the cause. */
  direction?: 'better' | 'worse';
}

/** In points, or for a perplexity task in per cent. */
export function differenceBetween(report: Report, from: number, to: number, task: number): number {
  if (!isPerplexity(report.study.tasks[task]!)) return report.scores[to]![task]! - report.scores[from]![task]!;
  return 100 * (valueAt(report, to, task)! / valueAt(report, from, task)! - 1);
}

export const isLoss = ({ study }: Report, { task, difference }: { task: number; difference: number }): boolean =>
  isLowerBetter(study.tasks[task]!) ? difference > 0 : difference < 0;

export const formatChangeInterval = (report: Report, task: number, { interval }: Comparison): string =>
  interval.map((end) => formatChange(report, task, end).replace('±', '')).join(' to ');

/** From the stage that it was trained from. */
export function changeAt(report: Report, stage: number, task: number): Change | undefined {
  const parent = parentOf(report.study.stages, stage);
  if (parent === undefined || [stage, parent].some((row) => report.scores[row]![task] === null)) return undefined;
  const difference = differenceBetween(report, parent, stage, task);
  const [text, test] = [formatChange(report, task, difference), report.evidence?.steps[stage]![task]];
  const change = { text, ...(test && { interval: formatChangeInterval(report, task, test) }) };
  const isTold =
    test?.isReal ?? (!report.isRunning && !text.startsWith('±') && isComparable(report, parent, stage, task));
  return isTold ? { ...change, direction: isLoss(report, { task, difference }) ? 'worse' : 'better' } : change;
}

/** The same of the lenient score, where it is beyond noise and is not the strict score's change over again. */
export function lenientChangeAt(report: Report, stage: number, task: number): Change | undefined {
  const test = report.evidence?.steps[stage]![task]?.lenient;
  if (!test?.isReal) return undefined;
  return { text: formatChange(report, task, test.difference), direction: test.difference < 0 ? 'worse' : 'better' };
}
