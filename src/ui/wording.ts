/** Words that several parts of the page share. */
import { sum } from '../common/numbers';
import { count } from '../common/words';
import type { Report } from '../report/report';
import type { Merge, PeakRule } from '../study/study';

export const PEAK_RULES: Record<PeakRule, string> = {
  'all-earlier': 'All earlier training stages',
  'since-learned': 'Since the task was learned',
  'with-initial': 'Zero-shot row included',
};

export const WEIGHTED_MERGES = { slerp: 'SLERP', linear: 'Linear' };
export const MERGES: Record<Merge['method'], string> = { ...WEIGHTED_MERGES, model_stock: 'Model Stock' };

export const formatSize = (stages: number, tasks: number): string =>
  `${count(stages, 'stage')}, ${count(tasks, 'task')}`;

export function describeUnfinished({ cells }: Report): string {
  const [done, total] = (['done', 'total'] as const).map((key) => sum(cells.flat().map((cell) => cell[key])));
  return `${done!.toLocaleString('en')} of ${count(total!, 'item')} are scored, and that work is kept.`;
}

export function formatDate(iso: string): string {
  return new Date(iso).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
}
