/** How a report's figures are written, the same in the page and on the command line. */
import { isPerplexity } from '../study/study';
import type { Report } from './report';

export const NO_VALUE = '–';

export type Measure = 'accuracy' | 'perplexity' | 'bits per byte';

export function measureOf({ study, tokensDiffer }: Report, task: number): Measure {
  if (!isPerplexity(study.tasks[task]!)) return 'accuracy';
  return tokensDiffer[task] ? 'bits per byte' : 'perplexity';
}

/** The cell's figure in its task's measure, over the items done so far. */
export function valueAt(report: Report, stage: number, task: number): number | null {
  const { estimate, perplexity } = report.cells[stage]![task]!;
  return perplexity && report.tokensDiffer[task] ? perplexity.bitsPerByte : estimate;
}

const DIGITS: Record<Measure, number> = { accuracy: 1, perplexity: 2, 'bits per byte': 3 };

export function formatValue(value: number | null | undefined, measure: Measure = 'accuracy'): string {
  if (value === null || value === undefined) return NO_VALUE;
  if (Math.abs(value) >= 1e6) return value.toExponential(2);
  return value.toFixed(DIGITS[measure]).replace(/^-(?=[0.]+$)/, '');
}
