/** The verdict on one pair of stages, and the size of its loss. */
import { isLowerBetter, isPerplexity } from '../../study/study';
import { differenceBetween, isLoss, MARGIN } from './change';
import type { PairTests, Tested } from './families';
import type { Pair, Question } from './questions';
import type { Report } from '../report';
import { ALPHA, normalQuantile, Z } from '../../metrics/statistics/inference';
import type { Comparison, Rest } from '../../metrics/statistics/samples';

const POWER = 0.8;
/** With less than this share of a change left, it was the first token's. */
const REMNANT = 1 / 4;

export type Verdict =
  | 'forgotten'
  | 'worse'
  | 'dipped'
  | 'learned'
  | 'better'
  | 'held'
  | 'open'
  | 'first-token'
  | 'nothing-to-lose'
  | 'untested';

export interface Finding extends Question, Omit<PairTests, 'correction'> {
  /** `untested` is for scores with no items behind them, or too few. */
  verdict: Verdict;
  /** Of the headline: in points, or for a perplexity task in per cent. */
  difference: number;
  /** Whether the verdict rests on `lenient`, and not on `test`. */
  isLenient?: boolean;
  /** Of the right choice, in nats. */
  likelihood?: Tested;
  /** The lost items that have the right answer in the wrong form. */
  lostToForm?: number;
  /** For an open finding: the size of the sample that would settle it. */
  itemsNeeded?: number;
  /** The same change on the control's items, at the study's precision and at the higher one. */
  control?: { items: number; rounded: number; finer: number; survives: boolean };
}

/** The test that the verdict rests on. */
export const leadOf = ({ isLenient, lenient, test }: Finding): Tested | undefined => (isLenient ? lenient : test);

/** The change that the verdict rests on. */
export const changeOf = (finding: Finding): number => (finding.isLenient ? finding.lenient! : finding).difference;

/** A change with no error bars may be real, so it counts. */
export function directionOf(report: Report, finding: Finding): 'loss' | 'gain' | undefined {
  const difference = changeOf(finding);
  if (difference === 0 || leadOf(finding)?.isReal === false) return undefined;
  return isLoss(report, { task: finding.task, difference }) ? 'loss' : 'gain';
}

/** In points, or in per cent of perplexity. Bits per byte move far less, so they are read at the earlier stage's tokens. */
function asLoss(report: Report, { task, from }: Pair, difference: number): number {
  if (!isLowerBetter(report.study.tasks[task]!)) return -difference;
  return report.tokensDiffer[task] ? 100 * (report.scores[from]![task]! ** (difference / 100) - 1) : difference;
}

/** The largest loss that any of its figures shows, be it noise or not. */
export function estimatedLoss(
  report: Report,
  finding: Pair & Pick<Finding, 'difference' | 'lenient' | 'withoutFirstToken'>,
): number {
  const figures = [finding, finding.lenient ?? finding.withoutFirstToken ?? finding];
  return Math.max(...figures.map(({ difference }) => asLoss(report, finding, difference)));
}

/** The loss that is beyond noise, or 0. Of a perplexity, it is what shows with and without the first tokens. */
export function realLoss(report: Report, finding: Finding): number {
  if (directionOf(report, finding) !== 'loss') return 0;
  const differences = [changeOf(finding), finding.withoutFirstToken?.difference ?? changeOf(finding)];
  return Math.max(0, Math.min(...differences.map((difference) => asLoss(report, finding, difference))));
}

/** Not one answer is right, in any form. */
export function isAtZero({ study, scores, cells }: Report, stage: number, task: number): boolean {
  return !isLowerBetter(study.tasks[task]!) && scores[stage]![task] === 0 && !cells[stage]![task]!.lenient;
}

/** At zero, or not surely above what guessing scores. */
export function hasNothingToLose(report: Report, stage: number, task: number): boolean {
  const low = report.cells[stage]![task]!.interval?.[0] ?? Infinity;
  return isAtZero(report, stage, task) || low <= (report.tasks[task]!.chance ?? -Infinity);
}

const marginOf = ({ study }: Report, task: number): number =>
  isPerplexity(study.tasks[task]!) ? MARGIN.percent : MARGIN.points;

const isWithinMargin = (report: Report, pair: Pair, { interval }: Comparison): boolean =>
  interval.every((end) => Math.abs(asLoss(report, pair, end)) < marginOf(report, pair.task));

/** Enough to find a change of the size seen, or to show that it is within the margin, whichever takes fewer. */
function itemsToSettle(report: Report, pair: Pair, { difference, error, items }: Comparison, tests: number): number {
  const margin = marginOf(report, pair.task) / Math.abs(asLoss(report, pair, 1));
  const [size, zPower] = [Math.abs(difference), normalQuantile(POWER)];
  const toFind = (normalQuantile(1 - ALPHA / 2 / tests) + zPower) / size;
  const toBound = size < margin ? (Z + zPower) / (margin - size) : Infinity;
  const more = Math.max(items / 2, items * (error * Math.min(toFind, toBound)) ** 2 - items);
  const step = 10 ** Math.max(0, Math.floor(Math.log10(more)) - 1);
  return items + Math.ceil(more / step) * step;
}

/** A real loss leads, the larger first; then a real gain; then what is still open. */
function leadsWithLenient(report: Report, pair: Pair, strict: Tested, lenient: Tested): boolean {
  const rank = (one: Tested): number =>
    one.isReal ? (one.difference < 0 ? 3 : 2) : Number(!isWithinMargin(report, pair, one));
  if ([pair.from, pair.to].every((stage) => report.scores[stage]![pair.task] === 0)) return true;
  if (rank(lenient) !== rank(strict)) return rank(lenient) > rank(strict);
  return lenient.difference < Math.min(0, strict.difference);
}

function isOfFirstToken({ p, difference }: Tested, rest: Rest | undefined): boolean {
  return rest !== undefined && p < ALPHA && rest.difference / difference < REMNANT;
}

export function judged(report: Report, question: Question, { correction, ...tests }: PairTests): Finding {
  const { task, from, to, wasTrained, mayBeForgetting } = question;
  const { test, lenient, withoutFirstToken: rest } = tests;
  const isLenient = test && lenient && leadsWithLenient(report, question, test, lenient);
  const difference = differenceBetween(report, from, to, task);
  const finding: Finding = { ...question, verdict: 'untested', difference, ...tests, isLenient };
  const as = (verdict: Verdict): Finding => ({ ...finding, verdict });
  const atBoth = (holds: typeof isAtZero): boolean => holds(report, from, task) && holds(report, to, task);

  if (atBoth(isAtZero)) return as('nothing-to-lose');
  if (!test) return finding;
  const direction = directionOf(report, finding);
  if (direction === 'loss') return as(mayBeForgetting ? 'forgotten' : 'worse');
  if (direction === 'gain') return as(wasTrained || report.scores[from]![task] === 0 ? 'learned' : 'better');
  const open = [test, lenient ?? [], rest?.p === undefined ? [] : rest]
    .flat()
    .filter((one) => !isWithinMargin(report, question, one));
  if (open.length === 0) return as(atBoth(hasNothingToLose) ? 'nothing-to-lose' : 'held');
  if (isOfFirstToken(test, rest)) return as('first-token');
  // Totals do not say how many items they rest on.
  if (test.items === 0) return as('open');
  const toSettle = rest ? open : [isLenient ? lenient! : test];
  const itemsNeeded = Math.max(...toSettle.map((one) => itemsToSettle(report, question, one, correction)));
  return { ...as('open'), itemsNeeded };
}
