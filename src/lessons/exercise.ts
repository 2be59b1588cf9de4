/** A student builds A_t and then F_t of a report's last stage, by picking cells. */
import { forgettingAt, learnedAlong } from '../metrics/continual';
import { matrixOf, type Report } from '../metrics/report';
import { formatValue } from '../metrics/wording';
import { workingOf, type Working } from '../metrics/working';
import { pathTo } from '../study/sequences';

export type Metric = 'average' | 'forgetting';
export type Place = Working['cells'][number];

/** The cells to pick: for F_t, each older task's peak. */
export function wantedCells(report: Report, metric: Metric): Place[] {
  const [matrix, last] = [matrixOf(report), report.study.stages.length - 1];
  return metric === 'average'
    ? learnedAlong(matrix, pathTo(matrix.stages, last)).map(({ task }) => [last, task])
    : forgettingAt(matrix, last, report.study.peak).terms.map(({ peakStage, task }) => [peakStage!, task]);
}

/** Why this cell is not one of them. A cell that ties with the peak is as good. */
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
  const [wanted, last] = [wantedCells(report, metric), report.study.stages.length - 1];
  if (picked.length === wanted.length) return workingOf(report, metric, last)!.sum;
  const terms = wanted.map(([stage, task]) => {
    const own = picked.some(([, one]) => one === task) ? formatValue(report.scores[stage]![task]) : '□';
    return metric === 'average' ? own : `(${own} − ${formatValue(report.scores[last]![task])})`;
  });
  return `(${terms.join(' + ')}) ÷ ${terms.length}`;
}
