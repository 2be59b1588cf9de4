/** The interval of one stage's score on a task, and the paired comparison of two stages on the same items. */
import { mean, sum } from '../../common/numbers';
import { isReplies, tokensIn, type ItemScore } from '../cell';
import {
  bonettPrice,
  clusteredMean,
  criticalT,
  jackknife,
  midPMcNemar,
  tInterval,
  tTest,
  wilson,
  Z,
  type Estimate,
  type Interval,
} from './inference';

/** An imported score that came with a standard error and no items. */
export type Total = Omit<Estimate, 'freedom'>;

export interface Sample {
  /** By stage: the same items in the same order, or undefined if the stage has not scored them all. */
  scores: (readonly ItemScore[] | undefined)[];
  /** Items that share an image, or a run of the sample, share a number. It is absent if no two do. */
  clusters?: number[];
  /** CIDEr can pass 100. */
  isUnbounded?: boolean;
  /** Imported totals take the place of items. With `isRatio` they are perplexities. */
  totals?: { byStage: (Total | undefined)[]; isRatio: boolean };
}

export interface Comparison {
  /** In points, for documents in per cent, and for a loss on replies in nats a token. */
  difference: number;
  /** It is cut to what the scale allows. */
  interval: Interval;
  /** The interval before that cut, if there was one. Verdicts use it. */
  uncut?: Interval;
  /** The difference's standard error. */
  error: number;
  p: number;
  items: number;
  /** The numbers of items that got better and worse. */
  gained: number;
  lost: number;
}

/** With fewer changed items than this, a t interval is too narrow. */
const ENOUGH_CHANGES = 10;
/** Subtracting a token's log-probability from a sum leaves an error of up to this many nats. */
const ROUND_OFF = 1e-9;

const isDocuments = (items: readonly ItemScore[]): boolean => items[0]!.tokens !== undefined;
const isBinary = (items: readonly ItemScore[]): boolean => items.every(({ score }) => score === 0 || score === 100);
const scoresOf = (items: readonly ItemScore[]): number[] => items.map(({ score }) => score);
const lossesOf = (documents: readonly ItemScore[]): number[] => documents.map((one) => -one.logLikelihoods![0]!);
const mapEnds = ([low, high]: Interval, convert: (end: number) => number): Interval => [convert(low), convert(high)];
const inPoints = (interval: Interval): Interval => mapEnds(interval, (share) => 100 * share);

export function clustersOf(images: readonly (string | undefined)[]): number[] | undefined {
  const numbers = new Map<string | number, number>();
  const clusters = images.map((image, item) => {
    if (!numbers.has(image ?? item)) numbers.set(image ?? item, numbers.size);
    return numbers.get(image ?? item)!;
  });
  return numbers.size < images.length ? clusters : undefined;
}

function lossPer(unit: 'tokens' | 'bytes', documents: readonly ItemScore[], losses = lossesOf(documents)): Estimate {
  const sizes = documents.map((one) => one[unit]!);
  return jackknife(losses, sizes, (loss, size) => loss / size);
}

/** A single document or image gives no interval. */
export function intervalsOf(
  items: readonly ItemScore[],
  { clusters, isUnbounded }: Omit<Sample, 'scores'>,
): { interval?: Interval; bitsInterval?: Interval } {
  if (items.length === 0) return {};
  if (isDocuments(items)) {
    if (items.length === 1) return {};
    if (isReplies(items)) return { interval: mapEnds(tInterval(lossPer('tokens', items)), (end) => Math.max(0, end)) };
    return {
      interval: mapEnds(tInterval(lossPer('tokens', items)), Math.exp),
      bitsInterval: mapEnds(tInterval(lossPer('bytes', items)), (nats) => nats / Math.LN2),
    };
  }
  const estimate = clusteredMean(scoresOf(items), clusters);
  const [share, { error, freedom }] = [estimate.value / 100, estimate];
  if (!clusters && !isUnbounded && isBinary(items)) return { interval: inPoints(wilson(share, items.length)) };
  if (freedom < 1) return {};
  if (isUnbounded || share > 1 || share < 0) {
    const [low, high] = tInterval(estimate);
    return { interval: [isUnbounded ? Math.max(0, low) : low, high] };
  }
  // Wilson's interval at the effective sample size keeps its coverage near 0 and 100, where a t interval does not.
  const effective = error > 1e-9 ? (share * (1 - share)) / (error / 100) ** 2 : freedom + 1;
  return { interval: inPoints(wilson(share, effective, criticalT(freedom))) };
}

/** With `isShare`, the interval stays between 0 and 100. */
export function totalInterval({ value, error }: Total, isShare: boolean): Interval {
  const [low, high] = tInterval({ value, error, freedom: Infinity });
  return [value >= 0 && isShare ? Math.max(0, low) : low, value <= 100 && isShare ? Math.min(100, high) : high];
}

/**
 * Cuts the interval of a change to what the scale allows. The true earlier score may lie anywhere in its own interval,
 * so that much room is left. A score at an end of the scale has no room on that side.
 */
function within(
  [lowest, highest]: Interval,
  before: number,
  own: Interval | undefined,
  change: Comparison,
): Comparison {
  const [[low, high], uncut] = [own ?? [lowest, highest], change.interval];
  const [least, most] = [before === lowest ? 0 : lowest - high, before === highest ? 0 : highest - low];
  const interval = mapEnds(uncut, (end) => Math.min(most, Math.max(least, end)));
  return interval.every((end, at) => end === uncut[at]) ? change : { ...change, interval, uncut };
}

/** Scores run from 0 to 100. An imported one need not, and then has no end on that side. */
function scaleOf(scores: readonly number[], isUnbounded = false): Interval {
  const hasTop = !isUnbounded && scores.every((score) => score <= 100);
  return [scores.every((score) => score >= 0) ? 0 : -Infinity, hasTop ? 100 : Infinity];
}

/** Tests an estimated change. A log ratio is reported in per cent. */
function tComparison(change: Estimate, isLogRatio = false): Omit<Comparison, 'items' | 'gained' | 'lost'> {
  const reported = (value: number): number => (isLogRatio ? 100 * Math.expm1(value) : value);
  const [interval, error] = [mapEnds(tInterval(change), reported), isLogRatio ? 100 * change.error : change.error];
  return { difference: reported(change.value), interval, error, p: tTest(change) };
}

function summarise(gains: readonly number[]): Pick<Comparison, 'difference' | 'items' | 'gained' | 'lost'> {
  const [gained, lost] = [gains.filter((gain) => gain > 0), gains.filter((gain) => gain < 0)];
  return { difference: mean(gains), items: gains.length, gained: gained.length, lost: lost.length };
}

/** Two totals are taken as independent, which is conservative. Errors of 0 say nothing of the noise, so give no test. */
export function compareTotals(
  before: Total,
  after: Total,
  isRatio: boolean,
  isUnbounded?: boolean,
): Comparison | undefined {
  const value = isRatio ? Math.log(after.value / before.value) : after.value - before.value;
  const error = Math.hypot(...[before, after].map((own) => own.error / (isRatio ? own.value : 1)));
  if (!(error > 0 && Number.isFinite(value / error))) return undefined;
  const change = { ...tComparison({ value, error, freedom: Infinity }, isRatio), items: 0, gained: 0, lost: 0 };
  if (isRatio) return change;
  return within(
    scaleOf([before.value, after.value], isUnbounded),
    before.value,
    totalInterval(before, !isUnbounded),
    change,
  );
}

function compareDocuments(before: readonly ItemScore[], after: readonly ItemScore[], inBits: boolean): Comparison {
  const [old, now] = [lossesOf(before), lossesOf(after)];
  // Another chat template gives the same replies a few tokens more or fewer.
  const scale = isReplies(before) ? tokensIn(after) / tokensIn(before) : 1;
  const rises = now
    .map((loss, index) => loss - scale * old[index]!)
    .map((rise) => (Math.abs(rise) < ROUND_OFF ? 0 : rise));
  const { gained, lost, items } = summarise(rises.map((rise) => -rise));
  const logRatio = inBits ? jackknife(now, old, (a, b) => Math.log(a / b)) : lossPer('tokens', after, rises);
  const change = { ...tComparison(logRatio, !isReplies(before)), gained, lost, items };
  if (!isReplies(before)) return change;
  return within([0, Infinity], sum(old) / tokensIn(before), intervalsOf(before, {}).interval, change);
}

function compareBinary(gains: readonly number[]): Comparison {
  const { difference, items, gained, lost } = summarise(gains);
  const interval = inPoints(bonettPrice(gained, lost, items));
  const error = (interval[1] - interval[0]) / 2 / Z;
  return { difference, items, gained, lost, interval, error, p: midPMcNemar(gained, lost) };
}

function compareGraded(gains: readonly number[], clusters: number[] | undefined): Comparison | undefined {
  const change = clusteredMean(gains, clusters);
  if (change.freedom < 1) return undefined;
  const comparison = { ...summarise(gains), ...tComparison(change) };
  if (comparison.gained + comparison.lost >= ENOUGH_CHANGES) return comparison;
  // A few small changes do not show that no item would flip, so the interval is at least that of unchanged binary items.
  const reach = 100 * bonettPrice(0, 0, change.freedom + 1)[1];
  const [low, high] = comparison.interval;
  const interval: Interval = [Math.min(low, change.value - reach), Math.max(high, change.value + reach)];
  return { ...comparison, interval, error: Math.max(change.error, reach / Z) };
}

/** Tests the change between two stages in the way that fits the scores. `inBits` compares documents in bits per byte. */
export function compare(sample: Sample, from: number, to: number, inBits = false): Comparison | undefined {
  const { scores, clusters, isUnbounded, totals } = sample;
  if (totals?.byStage[from] && totals.byStage[to])
    return compareTotals(totals.byStage[from], totals.byStage[to], totals.isRatio, isUnbounded);
  const [before, after] = [scores[from], scores[to]];
  if (!before?.length || !after) return undefined;
  if (isDocuments(before)) return before.length > 1 ? compareDocuments(before, after, inBits) : undefined;
  const gains = after.map(({ score }, item) => score - before[item]!.score);
  const areBinary = !clusters && !isUnbounded && isBinary(before) && isBinary(after);
  const change = areBinary ? compareBinary(gains) : compareGraded(gains, clusters);
  const scale = scaleOf(scoresOf([...before, ...after]), isUnbounded);
  return change && within(scale, mean(scoresOf(before)), intervalsOf(before, sample).interval, change);
}

/** Compares the lenient scores, if the items have them. */
export function compareLenient(sample: Sample, from: number, to: number): Comparison | undefined {
  const pair = [sample.scores[from], sample.scores[to]];
  if (!pair.every((items) => items?.every(({ lenient }) => lenient !== undefined))) return undefined;
  const scores = pair.map((items) => items!.map(({ id, lenient }) => ({ id, score: lenient! })));
  return compare({ ...sample, scores }, 0, 1);
}

/** Whether some item's lenient score changed by another amount than its strict score. If not, one test serves both. */
export function lenientDiverges({ scores }: Sample, from: number, to: number): boolean {
  const gap = ({ score, lenient = score }: ItemScore): number => lenient - score;
  return scores[to]?.some((item, index) => gap(item) !== gap(scores[from]![index]!)) ?? false;
}

/** A single document gives a difference and no test. */
export type Difference = Comparison | { difference: number; p?: undefined };

/** Compares the rest of each document after its first token, whose probability depends on the start token alone. */
export function compareRests({ scores }: Sample, from: number, to: number, inBits: boolean): Difference | undefined {
  const pair = [scores[from], scores[to]];
  if (!pair.every((items) => items?.every(({ firstToken }) => firstToken !== undefined))) return undefined;
  const [before, after] = pair.map((documents) =>
    documents!
      .filter((_, index) => pair.every((own) => own![index]!.tokens! > 1))
      .map((one) => ({ ...one, logLikelihoods: [one.logLikelihoods![0]! - one.firstToken!], tokens: one.tokens! - 1 })),
  ) as [ItemScore[], ItemScore[]];
  if (before.length !== 1) return compare({ scores: [before, after] }, 0, 1, inBits);
  const [old, now] = lossesOf([...before, ...after]) as [number, number];
  return { difference: 100 * (inBits ? now / old - 1 : Math.expm1((now - old) / after[0]!.tokens!)) };
}

/** A change in perplexity must show both with and without the first tokens, so the larger p-value counts. */
export function jointP({ p, difference }: Comparison, rest: Difference | undefined): number {
  if (rest?.p === undefined) return p;
  return rest.difference * difference > 0 ? Math.max(p, rest.p) : 1;
}

/** Compares the log-likelihood of the right choice, in nats. */
export function compareLikelihoods({ scores, clusters }: Sample, from: number, to: number): Comparison | undefined {
  const gains = scores[to]?.map(({ right }, item) => right! - (scores[from]?.[item]!.right ?? NaN)) ?? [];
  if (!gains.some(Boolean) || !gains.every(Number.isFinite)) return undefined;
  const change = clusteredMean(gains, clusters);
  return change.freedom < 1 ? undefined : { ...summarise(gains), ...tComparison(change) };
}
