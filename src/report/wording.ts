/** Reads a report's numbers in each task's own measure, and formats them. */
import { count } from '../common/words';
import type { Interval } from '../metrics/statistics/inference';
import type { Provenance } from '../result/result';
import {
  DEFAULT_WINDOW,
  IMPORTED_LOWER,
  isImportedTask,
  isLowerBetter,
  isPerplexity,
  isReplyLoss,
} from '../study/study';
import type { Report } from './report';

export const NO_VALUE = '–';

/** The decimals of each measure. A language transfer gives accuracy as its paper does: normalized, from 0 to 1. */
const DIGITS = {
  accuracy: 1,
  CIDEr: 1,
  'normalized accuracy': 3,
  perplexity: 2,
  loss: 2,
  'reply loss': 3,
  'bits per byte': 3,
};

export type Measure = keyof typeof DIGITS;

export function measureOf({ study, tasks, tokensDiffer }: Report, task: number): Measure {
  if (/cider/i.test(tasks[task]!.scorer ?? '')) return 'CIDEr';
  if (study.tasks[task]!.benchmark === IMPORTED_LOWER) return 'loss';
  if (isReplyLoss(study.tasks[task]!)) return 'reply loss';
  if (!isPerplexity(study.tasks[task]!)) return study.transfer ? 'normalized accuracy' : 'accuracy';
  return tokensDiffer[task] ? 'bits per byte' : 'perplexity';
}

/** The cell's value in its task's measure, over the items done so far. */
export function valueAt(report: Report, stage: number, task: number): number | null {
  const { estimate, perplexity } = report.cells[stage]![task]!;
  if (perplexity) return report.tokensDiffer[task] ? perplexity.bitsPerByte : estimate;
  return estimate === null ? null : onScale(report, task, estimate);
}

/** The lenient score, if the cell is finished and has one. */
export function lenientAt(report: Report, stage: number, task: number): number | null {
  const { lenient } = report.cells[stage]![task]!;
  return lenient === undefined || report.scores[stage]![task] === null ? null : onScale(report, task, lenient);
}

/** The value of a finished cell. */
export const finalValueAt = (report: Report, stage: number, task: number): number | null =>
  report.scores[stage]![task] === null ? null : valueAt(report, stage, task);

export const formatAt = (report: Report, stage: number, task: number, read = valueAt): string =>
  formatValue(read(report, stage, task), measureOf(report, task));

/** Converts a score in per cent to the task's measure. */
export const onScale = (report: Report, task: number, percent: number): number =>
  measureOf(report, task) === 'normalized accuracy' ? percent / 100 : percent;

/** The heading of a task's column. An imported metric keeps its own name, or is called "score" if it has none. */
export function measureName(report: Report, task: number): string {
  const [entry, { scorer = 'score' }] = [report.study.tasks[task]!, report.tasks[task]!];
  if (isImportedTask(entry)) return isLowerBetter(entry) ? `${scorer} ↓` : scorer;
  return (itemCount(report, task) === 0 && report.tasks[task]!.scorer) || measureOf(report, task);
}

export function intervalAt(report: Report, stage: number, task: number): Interval | undefined {
  const { interval, bitsInterval } = report.cells[stage]![task]!;
  return report.tokensDiffer[task]
    ? bitsInterval
    : (interval?.map((end) => onScale(report, task, end)) as Interval | undefined);
}

export function formatInterval(report: Report, stage: number, task: number): string {
  const ends = intervalAt(report, stage, task) ?? [];
  return ends.map((end) => formatValue(end, measureOf(report, task))).join('–');
}

export function isAtChance({ cells, tasks }: Report, stage: number, task: number): boolean {
  const [low, high] = cells[stage]![task]!.interval ?? [NaN, NaN];
  return low <= (tasks[task]!.chance ?? NaN) && tasks[task]!.chance! <= high;
}

/** `difference` is in points, or for a perplexity task in per cent. */
export function formatChange(report: Report, task: number, difference: number): string {
  if (isPerplexity(report.study.tasks[task]!)) return signed(difference, 1, '%');
  return signed(onScale(report, task, difference), DIGITS[measureOf(report, task)]);
}

export function rightLikelihoodAt({ cells }: Report, stage: number, task: number): string | undefined {
  const { rightLikelihood } = cells[stage]![task]!;
  return rightLikelihood === undefined ? undefined : `log p ${signed(rightLikelihood, 2)}`;
}

export const itemCount = ({ cells }: Report, task: number): number => Math.max(...cells.map((row) => row[task]!.total));

export const itemNoun = ({ study }: Report, task: number): string =>
  isPerplexity(study.tasks[task]!) ? 'text' : 'item';

export const describeWindows = ({ study }: Report, { tasks }: Provenance, task: number): string =>
  `in windows of ${study.tasks[task]!.window ?? tasks[task]!.window ?? DEFAULT_WINDOW} tokens`;

/** It is undefined for a file of predictions, which does not say whether its prompts had shots. */
export function describeShots({ stages, tasks }: Provenance, task: number): string | undefined {
  const { shots, shotData } = tasks[task]!;
  if (shots === 0 && stages[0]!.isImported) return undefined;
  return count(shots, 'shot') + (shots > 0 && shotData ? ` from ${shotData.name}` : '');
}

/** The task's number of items, and its shots if it has any or if its paper used another number. */
export function describeSample(report: Report, task: number): string[] {
  const { study, tasks } = report;
  if (itemCount(report, task) === 0) return [];
  const { shots, defaultShots } = tasks[task]!;
  const size = count(itemCount(report, task), itemNoun(report, task));
  const hasProtocol = !['multiple_choice', 'question_answer'].includes(study.tasks[task]!.benchmark);
  if (hasProtocol && shots !== defaultShots) return [size, `${count(shots, 'shot')} (paper: ${defaultShots})`];
  return shots > 0 ? [size, count(shots, 'shot')] : [size];
}

/** The one rule of rounding: a half goes away from zero. `toFixed` alone rounds 0.15 down, since it is stored as less. */
export function fixed(value: number, digits: number): string {
  if (Math.abs(value) >= 1e6) return value.toExponential(2);
  const units = Math.round(Number((Math.abs(value) * 10 ** digits).toFixed(6)));
  return ((Math.sign(value) * units) / 10 ** digits).toFixed(digits);
}

export function signed(value: number | null, digits: number, unit = ''): string {
  if (value === null) return NO_VALUE;
  const size = fixed(Math.abs(value), digits);
  return `${Number(size) === 0 ? '±' : value > 0 ? '+' : '−'}${size}${unit}`;
}

export const formatDistance = (distance: number | undefined): string =>
  distance === undefined ? NO_VALUE : String(Number(distance.toPrecision(3)));

export function formatValue(value: number | null | undefined, measure: Measure = 'accuracy'): string {
  if (value === null || value === undefined || Number.isNaN(value)) return NO_VALUE;
  return fixed(value, DIGITS[measure]);
}
