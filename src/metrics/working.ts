/** A_t and F_t worked out, with the cells that go into them. */
import { pathTo } from '../study/sequences';
import { forgettingAt, learnedAlong } from './continual';
import { matrixOf, type Report } from './report';
import { formatValue } from './wording';

export interface Working {
  cells: [stage: number, task: number][];
  sum: string;
}

export function workingOf(report: Report, metric: 'average' | 'forgetting', stage: number): Working | undefined {
  const [matrix, value] = [matrixOf(report), report[metric][stage] ?? null];
  if (value === null) return undefined;
  const parts: Working['cells'][] =
    metric === 'average'
      ? learnedAlong(matrix, pathTo(matrix.stages, stage)).map(({ task }) => [[stage, task]])
      : forgettingAt(matrix, stage, report.study.peak).terms.map(({ task, peakStage }) => [
          [peakStage!, task],
          [stage, task],
        ]);
  const terms = parts.map((cells) => cells.map(([row, task]) => formatValue(report.scores[row]![task])).join(' − '));
  const added = terms.map((term) => (metric === 'forgetting' && terms.length > 1 ? `(${term})` : term)).join(' + ');
  return { cells: parts.flat(), sum: `(${added}) ÷ ${terms.length} = ${formatValue(value)}` };
}
