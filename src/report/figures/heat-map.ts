/** The matrix as a heat map: of the scores, or of each cell's change from the best earlier stage. */
import * as Plot from '@observablehq/plot';
import { bestOf } from '../../metrics/continual';
import { parentOf, pathTo } from '../../study/sequences';
import { isLowerBetter } from '../../study/study';
import { isComparable, isConfounded, scoredStages, stageName, type Report } from '../report';
import { differenceBetween, isLoss } from '../verdicts/change';
import { formatAt, formatChange, valueAt } from '../wording';
import { frameOf, most, qualifyFall, shorten, widest, type Figure, type PlotOptions } from './figure';

interface HeatCell {
  stage: number;
  task: number;
  text: string;
  /** How dark it is, in points or per cent. */
  depth: number;
  isLoss: boolean;
}

/** A smaller change never gets the darkest shade, even if it is the largest. */
const FULL_CHANGE = 10;
const ROW_HEIGHT = 26;
/** A cell narrower than this has no room for its number. */
const LABELLED_WIDTH = 38;
const TICK_ROOM = 14;

export function scoreMap(report: Report): Figure {
  const { tasks } = report.study;
  const cells = tasks.flatMap((entry, task) => {
    const stages = scoredStages(report, task);
    // A perplexity or a loss has no fixed scale, so it is shaded against the task's lowest.
    const lowest = Math.min(...stages.map((stage) => valueAt(report, stage, task)!));
    const depthAt = (stage: number): number =>
      isLowerBetter(entry) ? (100 * lowest) / valueAt(report, stage, task)! || 100 : report.scores[stage]![task]!;
    return stages.map((stage) => ({
      stage,
      task,
      text: formatAt(report, stage, task),
      depth: depthAt(stage),
      isLoss: false,
    }));
  });
  const scores = cells.filter(({ task }) => !isLowerBetter(tasks[task]!));
  const finding =
    scores.length > 0 ? `The highest score is ${describe(report, darkest(scores))}` : 'Perplexity by stage';
  return {
    name: 'matrix-scores',
    title: 'Scores',
    finding,
    hint: 'Darker is better. A framed cell was learned there.',
    isWide: true,
    draw: (options) => heatPlot(report, cells, 100, options),
  };
}

export function changeMap(report: Report): Figure {
  const cells = report.study.tasks.flatMap((_, task) => {
    const best = bestEarlier(report, task);
    return scoredStages(report, task).map((stage): HeatCell => {
      if (best[stage] === undefined) return { stage, task, text: '', depth: 0, isLoss: false };
      const difference = differenceBetween(report, best[stage], stage, task);
      const text = formatChange(report, task, difference);
      return { stage, task, text, depth: Math.abs(difference), isLoss: isLoss(report, { task, difference }) };
    });
  });
  const losses = cells.filter((cell) => cell.isLoss);
  const worst = losses.length > 0 ? darkest(losses) : undefined;
  const finding = worst ? `The largest loss is ${describe(report, worst)}` : 'No score falls below an earlier one';
  return {
    name: 'matrix-change',
    title: 'Change from the best earlier stage',
    finding: finding + qualifyFall(report, worst?.depth ?? 0, worst?.task),
    hint: 'Each cell against the best earlier stage of its sequence. A framed cell was learned there.',
    isWide: true,
    draw: (options) => heatPlot(report, cells, FULL_CHANGE, options),
  };
}

const darkest = (cells: readonly HeatCell[]): HeatCell => most(cells, ({ depth }) => depth);

const describe = (report: Report, { stage, task, text }: HeatCell): string =>
  `${text}, on ${report.study.tasks[task]!.name} at ${stageName(report, stage)}`;

/** By stage: the best earlier stage that can be compared. Unlike F_t's peak, it may always be the zero-shot row. */
function bestEarlier(report: Report, task: number): (number | undefined)[] {
  const { stages, tasks } = report.study;
  const [isMixed, sign] = [isConfounded(report, task), isLowerBetter(tasks[task]!) ? -1 : 1];
  const best: (number | undefined)[] = [];
  for (const stage of stages.keys()) {
    const parent = parentOf(stages, stage);
    // If all stages can be compared, the best so far is the parent or the best before it.
    const earlier = isMixed ? pathTo(stages, stage).slice(0, -1) : [best[parent ?? -1] ?? [], parent ?? []].flat();
    const scored = earlier.filter(
      (one) => report.scores[one]![task] !== null && (!isMixed || isComparable(report, one, stage, task)),
    );
    best.push(bestOf(scored, (one) => sign * valueAt(report, one, task)!));
  }
  return best;
}

function heatPlot({ study }: Report, cells: readonly HeatCell[], fullDepth: number, options: PlotOptions): Element {
  const [{ stages, tasks }, { width, palette }] = [study, options];
  const deepest = cells.reduce((highest, { depth }) => Math.max(highest, depth), fullDepth);
  const learned = cells.filter(({ stage, task }) => stages[stage]!.learned.includes(tasks[task]!.name));
  const rows = stages.map(({ name }) => (widest([name]) <= width / 3 - 12 ? name : shorten(name)));
  const columns = tasks.map(({ name }) => shorten(name));
  const marginLeft = Math.min(width / 3, widest(rows) + 12);
  const isCrowded = widest(columns) > (width - marginLeft) / tasks.length - 4;
  const marginTop = isCrowded ? 16 + widest(columns) * 0.72 : 26;
  const marginRight = isCrowded ? Math.min(80, widest(columns) * 0.6) : 4;
  const cellWidth = (width - marginLeft - marginRight) / tasks.length;
  const at = { x: 'task', y: 'stage' };
  return Plot.plot({
    ...frameOf(options),
    height: marginTop + 4 + ROW_HEIGHT * stages.length,
    marginLeft,
    marginTop,
    marginRight,
    marginBottom: 4,
    padding: 0.06,
    x: {
      type: 'band',
      axis: 'top',
      domain: tasks.keys(),
      label: null,
      tickSize: 0,
      tickRotate: isCrowded ? -45 : 0,
      tickFormat: (task: number) => (task % Math.ceil(TICK_ROOM / cellWidth) === 0 ? columns[task]! : ''),
    },
    y: { type: 'band', domain: stages.keys(), label: null, tickSize: 0, tickFormat: (stage: number) => rows[stage]! },
    marks: [
      Plot.cell(cells, {
        ...at,
        fill: ({ isLoss }: HeatCell) => palette.colours[Number(isLoss)],
        // A cell stays light enough for its number to be read.
        fillOpacity: ({ depth }: HeatCell) => 0.04 + 0.46 * (depth / deepest),
        rx: 3,
        tip: options.isLive,
        title: ({ stage, task, text }: HeatCell) => `${stages[stage]!.name} on ${tasks[task]!.name}: ${text}`,
      }),
      Plot.cell(learned, { ...at, stroke: 'currentColor', fill: 'none', rx: 3 }),
      cellWidth >= LABELLED_WIDTH ? Plot.text(cells, { ...at, text: 'text' }) : null,
    ],
  });
}
