/** The figures that are lines over the stages. Each gives its lines, and a sentence on what they show. */
import { capitalised } from '../../common/words';
import { isSwept } from '../../study/sequences';
import { isLowerBetter } from '../../study/study';
import type { Report } from '../report';
import { changeOf } from '../verdicts/finding';
import { lenientTasks, reportedLosses } from '../verdicts/verdicts';
import { finalValueAt, formatChange, formatDistance, lenientAt, measureName, measureOf } from '../wording';
import type { Axes } from './annotated';
import { butHidden, most, qualifyFall, scoreTitle, type Figure } from './figure';
import { linePlot } from './line-plot';
import { metricSeries, seriesOf, type Line, type Point, type Series, type Track } from './series';

/** More lines than this cannot be told apart. */
const MOST_LINES = 8;

const last = ({ points }: Line): Point => points.at(-1)!;
const best = ({ points }: Line, { isLowerBetter }: Series): Point =>
  most(points, ({ value }) => (isLowerBetter ? -value : value));

/** How far a line ends from its best: in points, or for perplexities in per cent. */
function fallOf(line: Line, series: Series): number {
  const [peak, end] = [best(line, series).value, last(line).value];
  return series.isLowerBetter ? 100 * (end / peak - 1) : peak - end;
}

function course(subject: string, from: Point, to: Point, { format }: Series): string {
  if (from === to) return `${subject} is ${format(to.value)} at ${to.name}`;
  return `${subject} goes from ${format(from.value)} at ${from.name} to ${format(to.value)} at ${to.name}`;
}

/** Says where one quantity ends, along one sequence or along rivals. */
function endFinding(series: Series, subject: string): string {
  const { lines, format } = series;
  if (lines.length === 1) return course(subject, lines[0]!.points[0]!, last(lines[0]!), series);
  const [highest, lowest] = [1, -1]
    .map((sign) => most(lines, (line) => sign * last(line).value))
    .map((line) => `${line.label} (${format(last(line).value)})`);
  return `${subject} ends highest for ${highest} and lowest for ${lowest}`;
}

/** Names the task that ends furthest from its best. `scale` converts the series' values to points. */
function worstFinding(report: Report, series: Series, scale = 1): string {
  const line = most(series.lines, (one) => fallOf(one, series));
  const fall = fallOf(line, series) * scale;
  if (fall > 0)
    return course(line.label, best(line, series), last(line), series) + qualifyFall(report, fall, last(line).task);
  const finding = series.lines.length > 1 ? 'No line ends worse than it was' : endFinding(series, line.label);
  return finding + qualifyFall(report, 0);
}

/** A figure's texts, with the titles of its axes. Its steps are stages unless `x` says otherwise. */
type Words = Omit<Figure, 'finding' | 'draw'> & Pick<Axes, 'y'> & Partial<Axes>;

/** A series with no lines gives no figure. */
function lineFigure({ x = 'Stage', y, ...words }: Words, series: Series, finding: () => string): Figure[] {
  if (series.lines.length === 0) return [];
  return [{ ...words, finding: finding(), draw: (options) => linePlot(series, { x, y }, options) }];
}

const hasRings = ({ lines }: Series): boolean => lines.some(({ points }) => points.some((one) => one.isLearned));

function trackOf(report: Report, task: number, label: string, group?: string, read = finalValueAt): Track {
  return { task, label, group, valueOf: (stage) => read(report, stage, task) };
}

/** A line for each task where higher is better, and a second if a verdict rests on its lenient score. */
export function scoresByStage(report: Report, tasks: readonly number[]): Figure[] {
  const [{ transfer }, forgiven] = [report.study, lenientTasks(report)];
  const tracks = tasks.flatMap((task) => {
    const entry = report.study.tasks[task]!;
    const own = trackOf(report, task, entry.name, entry.name);
    if (forgiven.includes(task)) return [own, trackOf(report, task, `${entry.name} (lenient)`, entry.name, lenientAt)];
    return isLowerBetter(entry) ? [] : own;
  });
  const series = seriesOf(report, transfer ? 'normalized accuracy' : 'accuracy', tracks);
  if (series.lines.length > MOST_LINES) return [];
  const hint = `${hasRings(series) ? 'A ring marks where a task was learned. ' : ''}Higher is better.`;
  const words = { name: 'scores', title: 'Scores by stage', hint, y: scoreTitle(report), isWide: true };
  return lineFigure(words, series, () => worstFinding(report, series, transfer ? 100 : 1));
}

export function average(report: Report): Figure[] {
  const series = metricSeries(report, 'average');
  const hint = 'The mean score on the tasks known or learned so far. Higher is better.';
  // A_t makes no claim about single tasks, so it hides a loss only if it does not fall at all.
  const shown = series.lines.some((line) => fallOf(line, series) > 0) ? Infinity : 0;
  const finding = (): string => endFinding(series, 'Aₜ') + butHidden(report, () => shown);
  return lineFigure({ name: 'average', title: 'Average performance, Aₜ', hint, y: 'Aₜ, mean score' }, series, finding);
}

export function forgetting(report: Report): Figure[] {
  const series = metricSeries(report, 'forgetting');
  const hint = 'Mean points lost from the peak, on the tasks known or learned earlier. Lower is better.';
  const finding = (): string => endFinding(series, 'Fₜ') + butHidden(report, (stage) => report.forgetting[stage]);
  return lineFigure({ name: 'forgetting', title: 'Forgetting, Fₜ', hint, y: 'Fₜ, points lost' }, series, finding);
}

/** A line for each perplexity task that is read in this measure, coloured by language. */
export function heldOut(report: Report, tasks: readonly number[], measure: 'perplexity' | 'bits per byte'): Figure[] {
  const tracks = tasks.flatMap((task) => {
    const { name, language } = report.study.tasks[task]!;
    const words = name.toLowerCase().split(/[^a-z]+/);
    const label = language && !words.includes(language) ? `${name} (${language})` : name;
    return measureOf(report, task) === measure ? trackOf(report, task, label, language ?? name) : [];
  });
  const series = { ...seriesOf(report, measure, tracks), isLowerBetter: true };
  const hint = 'Compare stages, not languages. Lower is better.';
  const words = { name: measure.replaceAll(' ', '-'), title: `Held-out ${measure}`, hint, y: capitalised(measure) };
  return lineFigure(words, series, () => worstFinding(report, series));
}

/** A line for each stage, over the layers whose weights differ from the first stage's. */
export function weights({ study, stages }: Report): Figure[] {
  const measured = study.stages.flatMap(({ name, merge }, stage) => {
    const layers = stages[stage]!.distance?.byLayer.filter(({ distance }) => distance > 0) ?? [];
    return layers.length > 0 && !isSwept(study.stages, merge) ? { name, layers } : [];
  });
  const steps = [...new Set(measured.flatMap(({ layers }) => layers.map(({ name }) => name)))];
  const lines = measured.map(({ name: label, layers }) => {
    const points = layers.map(({ name, distance }) => ({ step: steps.indexOf(name), name, label, value: distance }));
    return { label, group: label, points };
  });
  const hint = 'L2 distance from the first stage’s weights, before quantization.';
  const words = { name: 'weights', title: 'Weight change by layer', hint, x: 'Layer', y: 'L2 distance' };
  return lineFigure(words, { format: formatDistance, steps, lines }, () => {
    const points = lines.flatMap((line) => line.points);
    const { name, label, value } = most(points, (point) => point.value);
    return `The weights moved most in ${name} of ${label}, by ${formatDistance(value)}`;
  });
}

/** Gives a task's turning point if it has one. A loss in its lenient score is added, since the curve does not draw it. */
function curveFinding(report: Report, task: number, series: Series): string {
  const [{ name }, { lines, format }] = [report.study.tasks[task]!, series];
  const [peak, end] = [best(lines[0]!, series), last(lines[0]!)];
  const finding =
    lines.length === 1 && peak !== lines[0]!.points[0] && peak.value !== end.value
      ? `${name} reaches ${format(peak.value)} at ${peak.name}, and ends at ${format(end.value)}`
      : endFinding(series, name);
  const loss =
    lenientTasks(report).includes(task) && reportedLosses(report).find((one) => one.task === task && one.isLenient);
  if (!loss) return finding;
  return `${finding}, but its lenient score fell by ${formatChange(report, task, changeOf(loss)).slice(1)}`;
}

export function curve(report: Report, task: number): Figure[] {
  const [entry, value] = [report.study.tasks[task]!, finalValueAt(report, 0, task)];
  const label = report.study.stages[0]!.learned.includes(entry.name) ? 'the first stage' : 'zero-shot';
  const series = {
    ...seriesOf(report, measureOf(report, task), [trackOf(report, task, '')]),
    isLowerBetter: isLowerBetter(entry),
    reference: value ?? undefined,
  };
  const hints = [
    value !== null && `The dashed line is ${label}.`,
    hasRings(series) && 'A ring marks where it was learned.',
    report.cells.some((row) => row[task]!.interval) && 'Bars are 95% intervals.',
  ];
  const [title, hint] = [`${entry.name}, ${measureName(report, task)}`, hints.filter(Boolean).join(' ')];
  const y = capitalised(measureName(report, task));
  return lineFigure({ name: `task-${task + 1}`, title, hint, y, task }, series, () =>
    curveFinding(report, task, series),
  );
}
