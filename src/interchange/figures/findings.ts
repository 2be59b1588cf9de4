/** What each figure shows, in a sentence. */
import type { HeatMap } from '../../metrics/heat';
import type { Line, Point, Series } from '../../metrics/series';
import type { TradeOffPath } from '../../metrics/trade-off';
import { formatValue } from '../../metrics/wording';

const last = ({ points }: Line): Point => points.at(-1)!;
const most = <T>(entries: readonly T[], size: (entry: T) => number): T =>
  entries.reduce((a, b) => (size(b) > size(a) ? b : a));
const bestPoint = ({ points }: Line, isLowerBetter: boolean): Point =>
  most(points, ({ value }) => (isLowerBetter ? -value : value));

function course(line: Line, subject: string, { format }: Series): string {
  const [from, to] = [line.points[0]!, last(line)];
  if (from === to) return `${subject} is ${format(to.value)} at ${to.name}`;
  return `${subject} goes from ${format(from.value)} at ${from.name} to ${format(to.value)} at ${to.name}`;
}

/** Of one figure along rival sequences. */
export function endFinding(series: Series, subject: string): string {
  const { lines, format } = series;
  if (lines.length === 1) return course(lines[0]!, subject, series);
  const [highest, lowest] = [1, -1]
    .map((sign) => most(lines, (line) => sign * last(line).value))
    .map((line) => `${line.label} (${format(last(line).value)})`);
  return `${subject} ends highest for ${highest} and lowest for ${lowest}`;
}

/** Of one task: with its turning point, where it has one. */
export function curveFinding(series: Series, subject: string, isLowerBetter: boolean): string {
  const line = series.lines[0]!;
  const [best, end] = [bestPoint(line, isLowerBetter), last(line)];
  if (series.lines.length > 1 || best === line.points[0] || best.value === end.value)
    return endFinding(series, subject);
  return `${subject} reaches ${series.format(best.value)} at ${best.name}, and ends at ${series.format(end.value)}`;
}

/** Of several tasks: the one that ends furthest from its best. */
export function worstFinding(series: Series, isLowerBetter = false): string {
  const best = (line: Line): Point => bestPoint(line, isLowerBetter);
  const loss = (line: Line): number =>
    isLowerBetter ? last(line).value / best(line).value - 1 : best(line).value - last(line).value;
  const line = most(series.lines, loss);
  if (loss(line) <= 0)
    return series.lines.length > 1 ? 'Every line ends at its best' : course(line, line.label, series);
  return course({ ...line, points: [best(line), last(line)] }, line.label, series);
}

export function weightsFinding({ lines, format }: Series): string {
  const { label, point } = most(
    lines.flatMap(({ label, points }) => points.map((point) => ({ label, point }))),
    ({ point }) => point.value,
  );
  return `The weights moved most in ${point.name} of ${label}, by ${format(point.value)}`;
}

export function heatFinding({ stages, tasks, cells }: HeatMap, isChange: boolean): string {
  const own = cells.filter(({ isLoss, isPerplexity }) => (isChange ? isLoss : !isPerplexity));
  if (own.length === 0) return isChange ? 'No score falls below an earlier one' : 'Perplexity by stage';
  const { stage, task, text } = most(own, ({ depth }) => depth);
  return `The ${isChange ? 'deepest fall' : 'highest score'} is ${text}, on ${tasks[task]} at ${stages[stage]}`;
}

export function tradeOffFinding(paths: readonly TradeOffPath[], unit: string): string {
  const ends = paths.flatMap(({ points, isSweep }) => points.slice(isSweep ? 1 : -1));
  const [eager, steady] = [most(ends, ({ learning }) => learning), most(ends, ({ forgetting }) => -forgetting)];
  const [learning, forgetting] = [eager.learning, steady.forgetting].map((value) => formatValue(value) + unit);
  if (ends.length === 1) return `At ${eager.name}, learning is ${learning} and forgetting ${forgetting}`;
  return `${eager.name} learns most (${learning}), and ${eager === steady ? '' : `${steady.name} `}forgets least (${forgetting})`;
}
