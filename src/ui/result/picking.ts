/** Finds the items behind a point of a figure or a cell of the matrix. */
import { tasksWhere, type Report } from '../../report/report';
import { differenceBetween } from '../../report/verdicts/change';
import { bySize, directionOf } from '../../report/verdicts/finding';
import { itemCount } from '../../report/wording';
import type { ItemFilter, ItemQuery } from '../../result/items/browse';
import { parentOf, sequencesOf } from '../../study/sequences';

/** `task` is undefined for a point that sums up several tasks. */
export type OnPick = (stage: number, task?: number, from?: number, filter?: ItemFilter) => void;

export const hasItems = (report: Report): boolean => report.study.tasks.some((_, task) => itemCount(report, task) > 0);

/** The parts of a group stay folded away until the reader picks them. */
export function mainTasks(report: Report): number[] {
  const main = tasksWhere(report, (task) => !report.tasks[task]!.isPart);
  return main.length > 0 ? main : [...report.tasks.keys()];
}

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

/**
 * Each task is learned and lost at its own stages, so another task gets its own pair: that of its largest loss, or of
 * its largest gain under the filter "learned". The pair stays in the sequence that was on show.
 */
export function withTask(report: Report, query: ItemQuery, task: number): ItemQuery {
  const path = sequencesOf(report.study.stages).find((own) => own.includes(query.to))!;
  const wanted = query.filter === 'learned' ? 'gain' : 'loss';
  const findings = bySize(report.evidence?.findings ?? []).filter(
    (one) => one.task === task && path.includes(one.to) && directionOf(report, one) === wanted,
  );
  const lasting = findings.find(({ to, verdict }) => wanted === 'loss' && to === path.at(-1) && verdict !== 'dipped');
  const { from, to } = lasting ?? findings[0] ?? { from: 0, to: path.at(-1)! };
  return { ...query, task, from, to, page: 0 };
}
