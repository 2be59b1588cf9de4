/** What each figure shows, in a sentence. */
import { directionOf } from '../verdicts/finding';
import type { HeatMap } from './heat-map';
import type { Report } from '../report';
import type { Line, Point, Series } from './series';
import type { TradeOffPath, TradeOffPoint } from './trade-off-paths';
import { formatValue } from '../wording';
import { isPerplexity, languageOf } from '../../study/study';

export const NO_CLEAR_LOSS = ' (no clear loss)';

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

/** A fall that a headline names has no verdict of its own, so it says where the verdicts see none. */
function unlessReal(report: Report, task: number | undefined): string {
  const own = report.evidence?.findings.filter((finding) => finding.task === task) ?? [];
  return own.length === 0 || own.some((finding) => directionOf(report, finding) === 'loss') ? '' : NO_CLEAR_LOSS;
}

/** Of several tasks: the one that ends furthest from its best. */
export function worstFinding(report: Report, series: Series, isLowerBetter = false): string {
  const best = (line: Line): Point => bestPoint(line, isLowerBetter);
  const loss = (line: Line): number =>
    isLowerBetter ? last(line).value / best(line).value - 1 : best(line).value - last(line).value;
  const line = most(series.lines, loss);
  if (loss(line) <= 0)
    return series.lines.length > 1 ? 'No line ends worse than it was' : course(line, line.label, series);
  return (
    course({ ...line, points: [best(line), last(line)] }, line.label, series) + unlessReal(report, last(line).task)
  );
}

export function weightsFinding({ lines, format }: Series): string {
  const { label, point } = most(
    lines.flatMap(({ label, points }) => points.map((point) => ({ label, point }))),
    ({ point }) => point.value,
  );
  return `The weights moved most in ${point.name} of ${label}, by ${format(point.value)}`;
}

export function heatFinding(report: Report, { stages, tasks, cells }: HeatMap, isChange: boolean): string {
  const own = cells.filter(({ isLoss, isLowerBetter }) => (isChange ? isLoss : !isLowerBetter));
  if (own.length === 0) return isChange ? 'No score falls below an earlier one' : 'Perplexity by stage';
  const { stage, task, text } = most(own, ({ depth }) => depth);
  return `The ${isChange ? 'largest loss' : 'highest score'} is ${text}, on ${tasks[task]} at ${stages[stage]}${isChange ? unlessReal(report, task) : ''}`;
}

/** Of a language transfer. It says that a stage learns only where the verdicts find that it gained. */
function transferFinding(report: Report, ends: readonly TradeOffPoint[]): string {
  const [eager, steady] = [most(ends, ({ learning }) => learning), most(ends, ({ forgetting }) => -forgetting)];
  const [learning, forgetting] = [eager.learning, steady.forgetting].map((value) => `${formatValue(value)}%`);
  if (ends.length === 1) return `At ${eager.name}, learning is ${learning} and forgetting ${forgetting}`;
  const { tasks, transfer } = report.study;
  const isTarget = (task: number): boolean =>
    isPerplexity(tasks[task]!) && languageOf(tasks[task]!) === transfer!.target;
  const hasGain = report.evidence?.findings.some((one) => isTarget(one.task) && directionOf(report, one) === 'gain');
  const forgets = `forgets least (${forgetting})`;
  if (!hasGain || eager.learning <= 0) return `No stage clearly learns, and ${steady.name} ${forgets}`;
  return `${eager.name} learns most (${learning}), and ${eager === steady ? '' : `${steady.name} `}${forgets}`;
}

/** Outside a transfer, the axes are a score and F_t. A high score need not be a gain, so each goes by its own name. */
export function tradeOffFinding(report: Report, paths: readonly TradeOffPath[]): string {
  const ends = paths.flatMap(({ points, isSweep }) => points.slice(isSweep ? 1 : -1));
  if (report.transfer) return transferFinding(report, ends);
  const [eager, steady] = [most(ends, ({ learning }) => learning), most(ends, ({ forgetting }) => -forgetting)];
  const [score, fall] = [eager.learning, steady.forgetting].map((value) => formatValue(value));
  if (ends.length === 1) return `The tasks scored ${score} when learned, and Fₜ is ${fall} at ${steady.name}`;
  const lowest = `${steady.name} has the lowest Fₜ (${fall})`;
  if (ends.every(({ learning }) => learning === eager.learning)) return lowest;
  return `The tasks scored highest when learned on the way to ${eager.name} (${score}), and ${lowest}`;
}
