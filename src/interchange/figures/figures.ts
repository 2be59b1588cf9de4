/** Every figure of a report, the same in the page and in an export. */
import { hiddenLoss, reservations, type ShownLoss } from '../../metrics/caveats';
import { heatMap } from '../../metrics/heat';
import type { Report } from '../../metrics/report';
import {
  distanceSeries,
  metricSeries,
  perplexitySeries,
  scoreSeries,
  taskSeries,
  type Series,
} from '../../metrics/series';
import { briefly } from '../../metrics/sentences';
import { toldLosses } from '../../metrics/story';
import { tradeOffAxes, tradeOffPaths } from '../../metrics/trade-off';
import { measureName } from '../../metrics/wording';
import { sequencesOf } from '../../study/sequences';
import { isLowerBetter } from '../../study/study';
import { curveFinding, endFinding, heatFinding, tradeOffFinding, weightsFinding, worstFinding } from './findings';
import { heatPlot } from './heat';
import { linePlot } from './line';
import type { PlotOptions } from './style';
import { tradeOffPlot } from './trade-off';

/** More lines than this cannot be told apart. */
const MOST_LINES = 8;

const METRICS = [
  {
    name: 'average',
    symbol: 'Aₜ',
    title: 'Average performance, Aₜ',
    hint: 'The mean score on the tasks learned so far. Higher is better.',
  },
  {
    name: 'forgetting',
    symbol: 'Fₜ',
    title: 'Forgetting, Fₜ',
    hint: 'Mean points lost from the peak, on the tasks learned earlier. Lower is better.',
  },
] as const;

export interface Figure {
  /** Of its file. */
  name: string;
  title: string;
  finding: string;
  hint: string;
  isWide?: boolean;
  /** For a task's own curve. */
  task?: number;
  draw(options: PlotOptions): Element;
}

type Words = Omit<Figure, 'finding' | 'draw'>;

/** A headline names a loss that its figure does not show. */
function beside(report: Report, shownAt: ShownLoss): string {
  const hidden = hiddenLoss(report, shownAt);
  return hidden ? `, but ${hidden}` : '';
}

/** Where no line falls, a figure shows no loss at all. */
function besideLines(report: Report, { lines }: Series, isLowerBetter: boolean): string {
  const sign = isLowerBetter ? -1 : 1;
  const falls = lines.some(({ points }) => points.some(({ value }) => sign * (value - points.at(-1)!.value) > 0));
  return falls ? '' : beside(report, () => 0);
}

function lineFigure(words: Words, series: Series, finding: (series: Series) => string, fromZero: boolean): Figure[] {
  if (series.lines.length === 0) return [];
  return [{ ...words, finding: finding(series), draw: (options) => linePlot(series, fromZero, options) }];
}

function tradeOff(report: Report): Figure[] {
  const paths = tradeOffPaths(report);
  if (paths.length === 0) return [];
  const sweep = paths.some(({ isSweep }) => isSweep) ? ' A dashed path is a sweep of merge weights.' : '';
  const points = paths.flatMap((path) => path.points);
  const shownAt: ShownLoss = (stage) => points.find((point) => point.stage === stage)?.forgetting;
  return [
    {
      name: 'learning-against-forgetting',
      title: 'Learning against forgetting',
      finding: tradeOffFinding(report, paths) + beside(report, shownAt),
      hint: `Up and to the left is better. A ring marks where a sequence ends.${sweep}`,
      isWide: true,
      draw: (options) => tradeOffPlot(paths, tradeOffAxes(report), options),
    },
  ];
}

function heat(report: Report, isChange: boolean): Figure {
  const map = heatMap(report, isChange);
  const isCalm = isChange && !map.cells.some(({ isLoss }) => isLoss);
  return {
    name: isChange ? 'matrix-change' : 'matrix-scores',
    title: isChange ? 'Change from the best earlier stage' : 'Scores',
    finding: heatFinding(report, map, isChange) + (isCalm ? beside(report, () => 0) : ''),
    hint: `${isChange ? 'Each cell against the best earlier stage of its sequence' : 'Darker is better'}. A framed cell was learned there.`,
    isWide: true,
    draw: (options) => heatPlot(map, options),
  };
}

/** A task's curve draws its strict score alone. */
function lenientLoss(report: Report, task: number): string {
  const loss = toldLosses(report).find((one) => one.task === task && one.isLenient);
  return loss ? `, but ${briefly(report, loss)}` : '';
}

function curve(report: Report, task: number): Figure[] {
  const entry = report.study.tasks[task]!;
  const series = taskSeries(report, task);
  const marks = [
    series.reference && `The dashed line is ${series.reference.label}.`,
    series.lines.some(({ points }) => points.some(({ isLearned }) => isLearned)) &&
      'A ring marks where it was learned.',
    report.cells.some((row) => row[task]!.interval) && 'Bars are 95% intervals.',
  ];
  const words = {
    name: `task-${task + 1}`,
    title: `${entry.name}, ${measureName(report, task)}`,
    hint: marks.filter(Boolean).join(' '),
    task,
  };
  const finding = (own: Series): string =>
    curveFinding(own, entry.name, isLowerBetter(entry)) + lenientLoss(report, task);
  return lineFigure(words, series, finding, !isLowerBetter(entry));
}

function scoresByStage(report: Report): Figure[] {
  const series = scoreSeries(report);
  if (sequencesOf(report.study.stages).length > 1 || series.lines.length > MOST_LINES) return [];
  const hint = 'A ring marks where a task was learned. Higher is better.';
  const finding = (): string => worstFinding(report, series) + besideLines(report, series, false);
  return lineFigure({ name: 'scores', title: 'Scores by stage', hint, isWide: true }, series, finding, true);
}

function metrics(report: Report): Figure[] {
  return METRICS.flatMap(({ symbol, ...words }) => {
    const finding = (series: Series): string =>
      endFinding(series, symbol) +
      (words.name === 'forgetting'
        ? beside(report, (stage) => report.forgetting[stage])
        : besideLines(report, series, false));
    return lineFigure(words, metricSeries(report, words.name), finding, true);
  });
}

function heldOut(report: Report): Figure[] {
  const hint = 'Compare stages, not languages. Lower is better.';
  return (['perplexity', 'bits per byte'] as const).flatMap((measure) => {
    const words = { name: measure.replaceAll(' ', '-'), title: `Held-out ${measure}`, hint };
    const finding = (series: Series): string => worstFinding(report, series, true) + besideLines(report, series, true);
    return lineFigure(words, perplexitySeries(report, measure), finding, false);
  });
}

function weights(report: Report): Figure[] {
  const hint = 'L2 distance from the first stage’s weights, before rounding.';
  const words = { name: 'weights', title: 'Weight change by layer', hint };
  return lineFigure(words, distanceSeries(report), weightsFinding, true);
}

/** The first is the one that the report leads with. */
export function figuresOf(report: Report): Figure[] {
  const { transfer, stages, tasks } = report.study;
  const heatMaps = [...(stages.length > 1 ? [heat(report, true)] : []), heat(report, false)];
  const overviews = transfer
    ? [tradeOff(report), heldOut(report), scoresByStage(report), heatMaps]
    : [scoresByStage(report), metrics(report), heldOut(report), heatMaps, tradeOff(report)];
  const curves = tasks.length > 1 && stages.length > 1 ? tasks.flatMap((_, task) => curve(report, task)) : [];
  const reserved = reservations(report);
  return [...overviews.flat(), ...weights(report), ...curves].map((figure) => ({
    ...figure,
    finding: [figure.finding, ...reserved].join('; '),
  }));
}
