/** How a report's figures are written, the same in the page and on the command line. */
import { isPerplexity } from '../study/study';
import { count } from '../words';
import { isDone } from './cell';
import type { Report } from './report';

export const NO_VALUE = '–';

/** A language transfer gives accuracy as its paper does: normalized, from 0 to 1. */
export type Measure = 'accuracy' | 'normalized accuracy' | 'perplexity' | 'bits per byte';

export function measureOf({ study, tokensDiffer }: Report, task: number): Measure {
  if (!isPerplexity(study.tasks[task]!)) return study.transfer ? 'normalized accuracy' : 'accuracy';
  return tokensDiffer[task] ? 'bits per byte' : 'perplexity';
}

/** The cell's figure in its task's measure, over the items done so far. */
export function valueAt(report: Report, stage: number, task: number): number | null {
  const { estimate, perplexity } = report.cells[stage]![task]!;
  if (perplexity) return report.tokensDiffer[task] ? perplexity.bitsPerByte : estimate;
  return estimate === null ? null : onScale(report, estimate);
}

const onScale = ({ study }: Report, percent: number): number => (study.transfer ? percent / 100 : percent);

/** The second figure that stands beside a finished cell's headline. */
export function asideAt(report: Report, stage: number, task: number): { name: string; text: string } | undefined {
  const cell = report.cells[stage]![task]!;
  const measure = measureOf(report, task);
  if (!isDone(cell) || measure === 'bits per byte') return undefined;
  if (cell.perplexity) return { name: 'mean', text: formatValue(cell.perplexity.mean, measure) };
  const [name, percent] = cell.lenient === undefined ? ['plain', cell.accuracy] : ['lenient', cell.lenient];
  return percent === undefined ? undefined : { name, text: formatValue(onScale(report, percent), measure) };
}

/** How many items a task has, and its shots where there are any or the paper has others. */
export function describeSample({ study, cells, tasks }: Report, task: number): string[] {
  const { shots, defaultShots } = tasks[task]!;
  const size = count(cells[0]![task]!.total, isPerplexity(study.tasks[task]!) ? 'text' : 'item');
  const hasProtocol = !['multiple_choice', 'question_answer'].includes(study.tasks[task]!.benchmark);
  if (hasProtocol && shots !== defaultShots) return [size, `${count(shots, 'shot')} (paper: ${defaultShots})`];
  return shots > 0 ? [size, count(shots, 'shot')] : [size];
}

export function signed(value: number | null, digits: number, unit = ''): string {
  if (value === null) return NO_VALUE;
  const size = Math.abs(value) >= 1e6 ? Math.abs(value).toExponential(2) : Math.abs(value).toFixed(digits);
  return `${Number(size) === 0 ? '±' : value > 0 ? '+' : '−'}${size}${unit}`;
}

export function formatDistance(distance: number | undefined): string {
  return distance === undefined ? NO_VALUE : String(Number(distance.toPrecision(3)));
}

const DIGITS: Record<Measure, number> = { accuracy: 1, 'normalized accuracy': 3, perplexity: 2, 'bits per byte': 3 };

export function formatValue(value: number | null | undefined, measure: Measure = 'accuracy'): string {
  if (value === null || value === undefined) return NO_VALUE;
  if (Math.abs(value) >= 1e6) return value.toExponential(2);
  return value.toFixed(DIGITS[measure]).replace(/^-(?=[0.]+$)/, '');
}
