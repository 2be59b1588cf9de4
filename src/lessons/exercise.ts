/** A student builds A_t and then F_t of a report's last stage, by picking cells. */
import type { Report } from '../report/report';
import { termsOf, workingOf, type Metric, type Place } from '../report/working';

/** The cells to pick: for F_t, each older task's peak. */
export function wantedCells(report: Report, metric: Metric): Place[] {
  return termsOf(report, metric, report.study.stages.length - 1).map(([first]) => first!);
}

export function cellsLeft(report: Report, metric: Metric, picked: readonly Place[]): Place[] {
  return wantedCells(report, metric).filter(([, task]) => !picked.some(([, own]) => own === task));
}

/** Says why this cell is a wrong pick, if it is. A cell that ties with the peak is accepted. */
export function objectionTo(report: Report, metric: Metric, [stage, task]: Place): string | undefined {
  const last = report.study.stages.length - 1;
  const [wanted] = wantedCells(report, metric).find(([, own]) => own === task) ?? [];
  if (wanted === undefined) return `“${report.study.tasks[task]!.name}” was not learned before the last stage.`;
  if (metric === 'average') return stage === last ? undefined : 'Aₜ is about now, so it takes the last row alone.';
  if (stage === last) return 'That is the score now. The peak lies at an earlier stage.';
  if (stage === 0) return 'That is the zero-shot row. It is no training stage, so it does not count as a peak.';
  return report.scores[stage]![task] === report.scores[wanted]![task]
    ? undefined
    : 'Another stage before the last scored higher. The peak is over all earlier stages.';
}

/** The sum so far, with a blank for each cell that is still to pick. */
export function sumSoFar(report: Report, metric: Metric, picked: readonly Place[]): string {
  const blanks = cellsLeft(report, metric, picked).map(([, task]) => task);
  return workingOf(report, metric, report.study.stages.length - 1, blanks)!.sum;
}
