/** The matrix as shades: by score, or by each cell's change from the best earlier stage. */
import { pathTo } from '../study/sequences';
import { isPerplexity } from '../study/study';
import { differenceBetween, isLoss } from './change';
import { bestOf } from './continual';
import { peakCandidates } from './questions';
import type { Report } from './report';
import { formatChange, formatValue, measureOf, meritAt, valueAt } from './wording';

export interface HeatMap {
  stages: string[];
  tasks: string[];
  cells: {
    stage: number;
    task: number;
    text: string;
    depth: number;
    isLoss: boolean;
    isLearned: boolean;
    isPerplexity: boolean;
  }[];
}

/** A smaller change never gets the deepest shade, though it be the largest. */
const FULL_CHANGE = 10;

export function heatMap(report: Report, isChange: boolean): HeatMap {
  const { stages, tasks } = report.study;
  const cells = tasks.flatMap((entry, task) => {
    const scored = [...stages.keys()].filter((stage) => report.scores[stage]![task] !== null);
    const merit = (stage: number): number => meritAt(report, stage, task);
    return scored.map((stage) => {
      const place = {
        stage,
        task,
        isLearned: stages[stage]!.learned.includes(entry.name),
        isPerplexity: isPerplexity(entry),
      };
      if (!isChange) {
        const depth = place.isPerplexity
          ? (100 * Math.max(...scored.map(merit))) / merit(stage)
          : report.scores[stage]![task]!;
        return {
          ...place,
          text: formatValue(valueAt(report, stage, task), measureOf(report, task)),
          depth,
          isLoss: false,
        };
      }
      const earlier = peakCandidates(report, pathTo(stages, stage), task).filter((one) => one !== stage);
      const peak = bestOf(earlier, merit);
      if (peak === undefined) return { ...place, text: '', depth: 0, isLoss: false };
      const difference = differenceBetween(report, peak, stage, task);
      return {
        ...place,
        text: formatChange(report, task, difference),
        depth: Math.abs(difference),
        isLoss: isLoss(report, { task, difference }),
      };
    });
  });
  const deepest = cells.reduce((most, { depth }) => Math.max(most, depth), isChange ? FULL_CHANGE : 100);
  return {
    stages: stages.map(({ name }) => name),
    tasks: tasks.map(({ name }) => name),
    cells: cells.map((cell) => ({ ...cell, depth: cell.depth / deepest })),
  };
}
