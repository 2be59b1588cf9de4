/** The change in a task's score between two stages, as a cell of the matrix shows it. */
import type { Comparison } from '../../metrics/statistics/samples';
import { parentOf } from '../../study/sequences';
import { isAbility, isDrift, isLowerBetter, isPerplexity } from '../../study/study';
import { isComparable, type Report } from '../report';
import { formatChange, valueAt } from '../wording';

/** A task has held if the whole interval of its change lies within this margin. */
export const MARGIN = { points: 3, percent: 1 };

export interface Change {
  text: string;
  interval?: string;
  /** Absent during a run, and if nothing changed or the cause may be noise or a different setup. */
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

/** The change from the stage that this one was trained from. */
export function changeAt(report: Report, stage: number, task: number): Change | undefined {
  const parent = parentOf(report.study.stages, stage);
  if (parent === undefined || [stage, parent].some((row) => report.scores[row]![task] === null)) return undefined;
  const difference = differenceBetween(report, parent, stage, task);
  const [text, test] = [formatChange(report, task, difference), report.evidence?.steps[stage]![task]];
  const change = { text, ...(test && { interval: formatChangeInterval(report, task, test) }) };
  // An ability and drift are judged against the base alone, so a step has no direction there.
  const isReal =
    test?.isReal ??
    (!isAbility(report.study.tasks[task]!) &&
      !isDrift(report.study.tasks[task]!) &&
      !report.isRunning &&
      !text.startsWith('±') &&
      isComparable(report, parent, stage, task));
  return isReal ? { ...change, direction: isLoss(report, { task, difference }) ? 'worse' : 'better' } : change;
}

/** The same for the lenient score, if its change is significant and differs from that of the strict score. */
export function lenientChangeAt(report: Report, stage: number, task: number): Change | undefined {
  const test = report.evidence?.steps[stage]![task]?.lenient;
  if (!test?.isReal) return undefined;
  return { text: formatChange(report, task, test.difference), direction: test.difference < 0 ? 'worse' : 'better' };
}
