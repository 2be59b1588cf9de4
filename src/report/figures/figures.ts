/** Every figure of a report, the same in the page and in an export. */
import { hiddenLoss, reservations, type ShownLoss } from '../verdicts/caveats';
import { changeOf } from '../verdicts/finding';
import { heatMap } from './heat-map';
import type { Report } from '../report';
import { distanceSeries, metricSeries, perplexitySeries, scoreSeries, taskSeries, type Series } from './series';
import { lenientTasks, toldLosses } from '../verdicts/story';
import { tradeOffAxes, tradeOffPaths } from './trade-off-paths';
import { formatChange, measureName } from '../wording';
import { sequencesOf } from '../../study/sequences';
import { isLowerBetter } from '../../study/study';
import {
  curveFinding,
  endFinding,
  heatFinding,
  NO_CLEAR_LOSS,
  tradeOffFinding,
  weightsFinding,
  worstFinding,
} from './findings';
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

/** The same for a headline that names one fall, of this size. A fall that has no verdict shows no loss. */
const withLargerLoss = (report: Report, headline: string, fall: number): string =>
  headline + beside(report, () => (headline.endsWith(NO_CLEAR_LOSS) ? 0 : fall));

/** How far the worst line ends from its best: in points, or for perplexities in per cent. */
function largestFall({ lines }: Series, isPerplexities = false): number {
  const falls = lines.flatMap(({ points }) => {
    const end = points.at(-1)!.value;
    return points.map(({ value }) => (isPerplexities ? 100 * (end / value - 1) : value - end));
  });
  return Math.max(...falls);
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
  const deepest = map.cells.reduce((most, { loss }) => Math.max(most, loss), 0);
  return {
    name: isChange ? 'matrix-change' : 'matrix-scores',
    title: isChange ? 'Change from the best earlier stage' : 'Scores',
    finding: withLargerLoss(report, heatFinding(report, map, isChange), isChange ? deepest : Infinity),
    hint: `${isChange ? 'Each cell against the best earlier stage of its sequence' : 'Darker is better'}. A framed cell was learned there.`,
    isWide: true,
    draw: (options) => heatPlot(map, options),
  };
}

/** A task's curve draws its strict score alone. */
function lenientLoss(report: Report, task: number): string {
  const loss =
    lenientTasks(report).includes(task) && toldLosses(report).find((one) => one.task === task && one.isLenient);
  return loss ? `, but its lenient score fell by ${formatChange(report, task, changeOf(loss)).slice(1)}` : '';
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
  const finding = (): string =>
    withLargerLoss(report, worstFinding(report, series), largestFall(series) * (report.transfer ? 100 : 1));
  return lineFigure({ name: 'scores', title: 'Scores by stage', hint, isWide: true }, series, finding, true);
}

function metrics(report: Report): Figure[] {
  return METRICS.flatMap(({ symbol, ...words }) => {
    const series = metricSeries(report, words.name);
    // A_t makes no claim about single tasks, so it misleads only where it does not fall at all.
    const shownAt: ShownLoss = (stage) =>
      words.name === 'forgetting' ? report.forgetting[stage] : largestFall(series) > 0 ? Infinity : 0;
    const finding = (): string => endFinding(series, symbol) + beside(report, shownAt);
    return lineFigure(words, series, finding, true);
  });
}

function heldOut(report: Report): Figure[] {
  const hint = 'Compare stages, not languages. Lower is better.';
  return (['perplexity', 'bits per byte'] as const).flatMap((measure) => {
    const words = { name: measure.replaceAll(' ', '-'), title: `Held-out ${measure}`, hint };
    const finding = (series: Series): string =>
      withLargerLoss(report, worstFinding(report, series, true), largestFall(series, true));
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
