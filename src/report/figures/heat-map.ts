/** The matrix as shades: by score, or by each cell's change from the best earlier stage. */
import { parentOf, pathTo } from '../../study/sequences';
import { isLowerBetter } from '../../study/study';
import { differenceBetween, isLoss } from '../verdicts/change';
import { isComparable } from '../comparable';
import { bestOf } from '../../metrics/continual';
import { isRunUnalike } from '../coverage';
import { scoredStages, type Report } from '../report';
import { formatChange, formatValue, measureOf, meritAt, valueAt } from '../wording';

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

/** By stage: the best earlier one that compares. The zero-shot row counts under any peak rule, as it does in the verdicts. */
function peaksOf(report: Report, task: number): (number | undefined)[] {
  const { stages } = report.study;
  const isUnalike = isRunUnalike(report, task);
  const peaks: (number | undefined)[] = [];
  stages.forEach((_, stage) => {
    const parent = parentOf(stages, stage);
    // Where all stages compare, the best so far is the parent or the best before it.
    const earlier = isUnalike ? pathTo(stages, stage).slice(0, -1) : [peaks[parent ?? -1] ?? [], parent ?? []].flat();
    const scored = earlier.filter(
      (one) => report.scores[one]![task] !== null && (!isUnalike || isComparable(report, one, stage, task)),
    );
    peaks.push(bestOf(scored, (one) => meritAt(report, one, task)));
  });
  return peaks;
}

function changeShade(report: Report, stage: number, task: number, peak: number | undefined): Shade {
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
  const peaks = tasks.map((_, task) => (isChange ? peaksOf(report, task) : []));
  const cells = tasks.flatMap((entry, task) =>
    scoredStages(report, task).map((stage) => ({
      stage,
      task,
      isLearned: stages[stage]!.learned.includes(entry.name),
      isLowerBetter: isLowerBetter(entry),
      ...(isChange ? changeShade(report, stage, task, peaks[task]![stage]) : scoreShade(report, stage, task)),
    })),
  );
  const deepest = cells.reduce((most, { depth }) => Math.max(most, depth), isChange ? FULL_CHANGE : 100);
  return {
    stages: stages.map(({ name }) => name),
    tasks: tasks.map(({ name }) => name),
    cells: cells.map((cell) => ({ ...cell, loss: cell.isLoss ? cell.depth : 0, depth: cell.depth / deepest })),
  };
}
