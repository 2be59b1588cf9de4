/** A cell against the same task at the stage that it was trained from. */
import { parentOf } from '../study/sequences';
import { isDone } from './cell';
import type { Report } from './report';
import { formatValue, measureOf, valueAt } from './wording';

export interface Change {
  /** In points of accuracy, or else in per cent. */
  text: string;
  direction: 'better' | 'worse' | 'same';
}

export function changeAt(report: Report, stage: number, task: number): Change | undefined {
  const parent = parentOf(report.study.stages, stage);
  if (parent === undefined || ![stage, parent].every((row) => isDone(report.cells[row]![task]!))) return undefined;
  const [now, before] = [valueAt(report, stage, task)!, valueAt(report, parent, task)!];
  const isAccuracy = measureOf(report, task) === 'accuracy';
  const amount = isAccuracy ? now - before : 100 * (now / before - 1);
  const digits = formatValue(Math.abs(amount));
  const unit = isAccuracy ? '' : '%';
  if (Number(digits) === 0) return { text: `±${digits}${unit}`, direction: 'same' };
  return {
    text: `${amount > 0 ? '+' : '−'}${digits}${unit}`,
    direction: amount > 0 === isAccuracy ? 'better' : 'worse',
  };
}
