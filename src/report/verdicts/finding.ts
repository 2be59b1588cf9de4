/** Turns the tests of one pair of stages into a verdict, and measures the loss that the pair shows. */
import { ALPHA, normalQuantile, Z } from '../../metrics/statistics/inference';
import type { Comparison } from '../../metrics/statistics/samples';
import { isDrift, isLowerBetter, isPerplexity, isReplyLoss } from '../../study/study';
import type { Finding, Pair, Report, Tested, Verdict } from '../report';
import { differenceBetween, isLoss, MARGIN } from './change';

/** The statistical power that a suggested sample size aims for. */
const POWER = 0.8;
/** A change in perplexity is put down to the first tokens if less than this share of it is left without them. */
const FIRST_TOKEN_SHARE = 1 / 4;

export type Question = Pair & Pick<Finding, 'role' | 'wasTrained' | 'mayBeForgetting'>;

/** `correction` is the factor on the smallest p-value among the pairs that were corrected together. */
export type PairTests = Pick<Finding, 'test' | 'lenient' | 'withoutFirstToken'> & { correction: number };

/** The test that the verdict rests on. */
export const mainTestOf = ({ isLenient, lenient, test }: Finding): Tested | undefined => (isLenient ? lenient : test);

/** The change that the verdict rests on. */
export const changeOf = (finding: Finding): number => (finding.isLenient ? finding.lenient! : finding).difference;

export const sizeOf = (finding: Finding): number => Math.abs(changeOf(finding));

/** Changes that differ only by round-off keep their order. */
export const bySize = (findings: readonly Finding[]): Finding[] =>
  findings.toSorted((a, b) => Math.round(1e6 * (sizeOf(b) - sizeOf(a))));

/** Undefined if the change may be noise. A change with no error bars may be real, so it has a direction. */
export function directionOf(report: Report, finding: Finding): 'loss' | 'gain' | undefined {
  const difference = changeOf(finding);
  if (difference === 0 || finding.verdict === 'drifted' || mainTestOf(finding)?.isReal === false) return undefined;
  return isLoss(report, { task: finding.task, difference }) ? 'loss' : 'gain';
}

/** A loss in points or in per cent of perplexity. Bits per byte and nats move far less, so they are converted. */
function asLoss(report: Report, { task, from }: Pair, difference: number): number {
  if (isReplyLoss(report.study.tasks[task]!)) return 100 * Math.expm1(difference);
  if (!isLowerBetter(report.study.tasks[task]!)) return -difference;
  return report.tokensDiffer[task] ? 100 * (report.scores[from]![task]! ** (difference / 100) - 1) : difference;
}

/** The largest loss that any of the finding's estimates shows, significant or not. */
export function estimatedLoss(report: Report, finding: Pair & Partial<Finding> & { difference: number }): number {
  const figures = [finding, finding.lenient ?? finding.withoutFirstToken ?? finding];
  return Math.max(...figures.map(({ difference }) => asLoss(report, finding, difference)));
}

/** The significant loss, or 0. For perplexity, it is the smaller of the losses with and without the first tokens. */
export function realLoss(report: Report, finding: Finding): number {
  if (directionOf(report, finding) !== 'loss') return 0;
  const differences = [changeOf(finding), finding.withoutFirstToken?.difference ?? changeOf(finding)];
  return Math.max(0, Math.min(...differences.map((difference) => asLoss(report, finding, difference))));
}

/** Whether no answer is right, in any form. */
export function isAtZero({ study, scores, cells }: Report, stage: number, task: number): boolean {
  return !isLowerBetter(study.tasks[task]!) && scores[stage]![task] === 0 && !cells[stage]![task]!.lenient;
}

/** Whether the score is zero, or not significantly above chance. */
export function hasNothingToLose(report: Report, stage: number, task: number): boolean {
  const low = report.cells[stage]![task]!.interval?.[0] ?? Infinity;
  return isAtZero(report, stage, task) || low <= (report.tasks[task]!.chance ?? -Infinity);
}

const marginOf = ({ study }: Report, task: number): number =>
  isPerplexity(study.tasks[task]!) || isReplyLoss(study.tasks[task]!) ? MARGIN.percent : MARGIN.points;

const isWithinMargin = (report: Report, pair: Pair, { interval, uncut = interval }: Comparison): boolean =>
  uncut.every((end) => Math.abs(asLoss(report, pair, end)) < marginOf(report, pair.task));

/** The sample size that would detect the observed change or show it to be within the margin, whichever is smaller. */
function itemsToSettle(report: Report, pair: Pair, { difference, error, items }: Comparison, tests: number): number {
  const margin = marginOf(report, pair.task) / Math.abs(asLoss(report, pair, 1));
  const [size, zPower] = [Math.abs(difference), normalQuantile(POWER)];
  const toFind = (normalQuantile(1 - ALPHA / 2 / tests) + zPower) / size;
  const toBound = size < margin ? (Z + zPower) / (margin - size) : Infinity;
  const more = Math.max(items / 2, items * (error * Math.min(toFind, toBound)) ** 2 - items);
  const step = 10 ** Math.max(0, Math.floor(Math.log10(more)) - 1);
  return items + Math.ceil(more / step) * step;
}

/** Picks the test for the verdict: a significant loss (the larger of two), else a significant gain, else an open one. */
function leadsWithLenient(report: Report, pair: Pair, strict: Tested, lenient: Tested): boolean {
  const rank = (one: Tested): number =>
    one.isReal ? (one.difference < 0 ? 3 : 2) : Number(!isWithinMargin(report, pair, one));
  if ([pair.from, pair.to].every((stage) => report.scores[stage]![pair.task] === 0)) return true;
  if (rank(lenient) !== rank(strict)) return rank(lenient) > rank(strict);
  return lenient.difference < Math.min(0, strict.difference);
}

export function judged(report: Report, question: Question, { correction, ...tests }: PairTests): Finding {
  const { task, from, to, wasTrained, mayBeForgetting } = question;
  const { test, lenient, withoutFirstToken: rest } = tests;
  const isLenient = test && lenient && leadsWithLenient(report, question, test, lenient);
  const difference = differenceBetween(report, from, to, task);
  const finding: Finding = { ...question, verdict: 'untested', difference, ...tests, isLenient };
  const as = (verdict: Verdict): Finding => ({ ...finding, verdict });
  const atBoth = (holds: typeof isAtZero): boolean => holds(report, from, task) && holds(report, to, task);

  if (isDrift(report.study.tasks[task]!)) return as('drifted');
  if (atBoth(isAtZero)) return as('nothing-to-lose');
  if (!test) return finding;
  const direction = directionOf(report, finding);
  if (direction === 'loss') return as(mayBeForgetting ? 'forgotten' : 'worse');
  if (direction === 'gain') return as(wasTrained || report.scores[from]![task] === 0 ? 'learned' : 'better');
  const open = [test, lenient ?? [], rest?.p === undefined ? [] : rest]
    .flat()
    .filter((one) => !isWithinMargin(report, question, one));
  if (open.length === 0) return as(atBoth(hasNothingToLose) ? 'nothing-to-lose' : 'held');
  if (rest && test.p < ALPHA && rest.difference / test.difference < FIRST_TOKEN_SHARE) return as('first-token');
  // Imported totals do not say how many items they rest on, so no sample size can be suggested.
  if (test.items === 0) return as('open');
  const toSettle = rest ? open : [isLenient ? lenient! : test];
  const itemsNeeded = Math.max(...toSettle.map((one) => itemsToSettle(report, question, one, correction)));
  return { ...as('open'), itemsNeeded };
}
