/** The matrix as shades: by score, or by each cell's change from the best earlier stage. */
import { pathTo } from '../study/sequences';
import { isLowerBetter } from '../study/study';
import { differenceBetween, isLoss } from './change';
import { isComparable } from './comparable';
import { bestOf } from './continual';
import { scoredStages, type Report } from './report';
import { formatChange, formatValue, measureOf, meritAt, valueAt } from './wording';

interface Shade {
  text: string;
  depth: number;
  isLoss: boolean;
}

export interface HeatCell extends Shade {
  stage: number;
  task: number;
  isLearned: boolean;
  isLowerBetter: boolean;
  /** In points or per cent, and 0 for any other cell. */
  loss: number;
}

export interface HeatMap {
  stages: string[];
  tasks: string[];
  cells: HeatCell[];
}

/** A smaller change never gets the deepest shade, though it be the largest. */
const FULL_CHANGE = 10;

/** A perplexity or a loss has no scale, so it is shaded against the task's lowest. */
function scoreShade(report: Report, stage: number, task: number): Shade {
  const value = valueAt(report, stage, task)!;
  const depth = isLowerBetter(report.study.tasks[task]!)
    ? (100 * Math.min(...scoredStages(report, task).map((one) => valueAt(report, one, task)!))) / value || 100
    : report.scores[stage]![task]!;
  return { text: formatValue(value, measureOf(report, task)), depth, isLoss: false };
}

/** The zero-shot row counts under any peak rule, since the verdicts hold the last stage against it. */
function changeShade(report: Report, stage: number, task: number): Shade {
  const earlier = pathTo(report.study.stages, stage).filter(
    (one) => one !== stage && report.scores[one]![task] !== null && isComparable(report, one, stage, task),
  );
  const peak = bestOf(earlier, (one) => meritAt(report, one, task));
  if (peak === undefined) return { text: '', depth: 0, isLoss: false };
  const difference = differenceBetween(report, peak, stage, task);
  return {
    text: formatChange(report, task, difference),
    depth: Math.abs(difference),
    isLoss: isLoss(report, { task, difference }),
  };
}

export function heatMap(report: Report, isChange: boolean): HeatMap {
  const { stages, tasks } = report.study;
  const shadeOf = isChange ? changeShade : scoreShade;
  const cells = tasks.flatMap((entry, task) =>
    scoredStages(report, task).map((stage) => ({
      stage,
      task,
      isLearned: stages[stage]!.learned.includes(entry.name),
      isLowerBetter: isLowerBetter(entry),
      ...shadeOf(report, stage, task),
    })),
  );
  const deepest = cells.reduce((most, { depth }) => Math.max(most, depth), isChange ? FULL_CHANGE : 100);
  return {
    stages: stages.map(({ name }) => name),
    tasks: tasks.map(({ name }) => name),
    cells: cells.map((cell) => ({ ...cell, loss: cell.isLoss ? cell.depth : 0, depth: cell.depth / deepest })),
  };
}
