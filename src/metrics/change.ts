/** A cell against the same task at the stage that it was trained from. */
import { parentOf } from '../study/sequences';
import { isPerplexity } from '../study/study';
import { isDone } from './cell';
import type { Report } from './report';
import { measureOf, signed, valueAt } from './wording';

export interface Change {
  /** A difference of accuracies, or else a change in per cent. */
  text: string;
  /** Absent where nothing changed, or rounding may be the cause. */
  direction?: 'better' | 'worse';
}

export function changeAt(report: Report, stage: number, task: number): Change | undefined {
  const parent = parentOf(report.study.stages, stage);
  if (parent === undefined || ![stage, parent].every((row) => isDone(report.cells[row]![task]!))) return undefined;
  const [now, before] = [valueAt(report, stage, task)!, valueAt(report, parent, task)!];
  const measure = measureOf(report, task);
  const isLoss = isPerplexity(report.study.tasks[task]!);
  const text = isLoss ? signed(100 * (now / before - 1), 1, '%') : signed(now - before, measure === 'accuracy' ? 1 : 3);
  const isComparable = report.stages[stage]!.rounding === report.stages[parent]!.rounding;
  if (text.startsWith('±') || !isComparable) return { text };
  return { text, direction: now < before === isLoss ? 'better' : 'worse' };
}
