/** Finds the items behind a point of a figure or a cell of the matrix. */
import { differenceBetween } from '../../report/verdicts/change';
import type { Report } from '../../report/report';
import { itemCount } from '../../report/wording';
import type { ItemFilter, ItemQuery } from '../../result/items/browse';
import { parentOf } from '../../study/sequences';

/** `task` is undefined for a point that sums up several tasks. */
export type OnPick = (stage: number, task?: number, from?: number, filter?: ItemFilter) => void;

export const hasItems = (report: Report): boolean => report.study.tasks.some((_, task) => itemCount(report, task) > 0);

/** Without a task, it takes the one that changed most at that stage. */
export function queryFor(
  report: Report,
  stage: number,
  task?: number,
  from = parentOf(report.study.stages, stage) ?? 0,
  filter: ItemFilter = 'all',
): ItemQuery {
  const change = (one: number): number =>
    itemCount(report, one) === 0
      ? -1
      : [from, stage].every((row) => report.scores[row]![one] !== null)
        ? Math.abs(differenceBetween(report, from, stage, one))
        : 0;
  const most = [...report.study.tasks.keys()].reduce((a, b) => (change(b) > change(a) ? b : a));
  return { task: task ?? most, from, to: stage, filter, search: '', page: 0 };
}
