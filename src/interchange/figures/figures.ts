/** Every figure of a report, the same in the page and in an export. */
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
import { tradeOffAxes, tradeOffPaths } from '../../metrics/trade-off';
import { measureName } from '../../metrics/wording';
import { sequencesOf } from '../../study/sequences';
import { isPerplexity } from '../../study/study';
import { curveFinding, endFinding, heatFinding, peakFinding, tradeOffFinding, worstFinding } from './findings';
import { heatPlot } from './heat';
import { linePlot } from './line';
import type { PlotOptions } from './style';
import { tradeOffPlot } from './trade-off';

/** More lines than this cannot be told apart. */
const MOST_LINES = 8;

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

function lines(words: Words, series: Series, finding: (series: Series) => string, fromZero: boolean): Figure[] {
  if (series.lines.length === 0) return [];
  return [{ ...words, finding: finding(series), draw: (options) => linePlot(series, fromZero, options) }];
}

function tradeOff(report: Report): Figure[] {
  const paths = tradeOffPaths(report);
  if (paths.length === 0) return [];
  const sweep = paths.some(({ isSweep }) => isSweep) ? ' A dashed path is a sweep of merge weights.' : '';
  return [
    {
      name: 'learning-against-forgetting',
      title: 'Learning against forgetting',
      finding: tradeOffFinding(paths, report.transfer ? '%' : ''),
      hint: `Up and to the left is better. A ring marks where a sequence ends.${sweep}`,
      isWide: true,
      draw: (options) => tradeOffPlot(paths, tradeOffAxes(report), options),
    },
  ];
}

function heat(report: Report, isChange: boolean): Figure {
  const map = heatMap(report, isChange);
  return {
    name: isChange ? 'matrix-change' : 'matrix-scores',
    title: isChange ? 'Change from the peak' : 'Scores',
    finding: heatFinding(map, isChange),
    hint: `${isChange ? 'Each cell against the best earlier stage of its sequence' : 'Darker is better'}. A framed cell was learned there.`,
    isWide: true,
    draw: (options) => heatPlot(map, options),
  };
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
  return lines(words, series, (own) => curveFinding(own, entry.name, isPerplexity(entry)), !isPerplexity(entry));
}

/** The first is the one that the report leads with. */
export function figuresOf(report: Report): Figure[] {
  const { transfer, stages, tasks } = report.study;
  const [scores, rivals] = [scoreSeries(report), sequencesOf(stages).length];
  const scoreWords = {
    name: 'scores',
    title: 'Scores by stage',
    hint: 'A ring marks where a task was learned. Higher is better.',
    isWide: true,
  };
  const byStage =
    rivals === 1 && scores.lines.length <= MOST_LINES ? lines(scoreWords, scores, worstFinding, true) : [];
  const metrics = transfer
    ? []
    : [
        ...lines(
          {
            name: 'average',
            title: 'Average performance, Aₜ',
            hint: 'The mean score on the tasks learned so far. Higher is better.',
          },
          metricSeries(report, 'average'),
          (series) => endFinding(series, 'Aₜ'),
          true,
        ),
        ...lines(
          {
            name: 'forgetting',
            title: 'Forgetting, Fₜ',
            hint: 'Points lost from the peak on older tasks. Lower is better.',
          },
          metricSeries(report, 'forgetting'),
          (series) => endFinding(series, 'Fₜ'),
          true,
        ),
      ];
  const losses = (['perplexity', 'bits per byte'] as const).flatMap((measure) =>
    lines(
      {
        name: measure.replaceAll(' ', '-'),
        title: `Held-out ${measure}`,
        hint: 'Compare stages, not languages. Lower is better.',
      },
      perplexitySeries(report, measure),
      (series) => worstFinding(series, true),
      false,
    ),
  );
  const weights = {
    name: 'weights',
    title: 'Weight change by layer',
    hint: 'L2 distance from the first stage’s weights, before rounding.',
  };
  return [
    ...(transfer ? [...tradeOff(report), ...losses, ...byStage] : [...byStage, ...metrics, ...losses]),
    ...(stages.length > 1 ? [heat(report, true)] : []),
    heat(report, false),
    ...(transfer ? [] : tradeOff(report)),
    ...lines(weights, distanceSeries(report), peakFinding, true),
    ...(tasks.length > 1 && stages.length > 1 ? tasks.flatMap((_, task) => curve(report, task)) : []),
  ];
}
