/** A task's items at every stage, and what they say of one score and of the change between two. */
import type { ItemScore } from '../cell';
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
  type Interval,
} from './inference';
import { compareTotals, type Total } from './unpaired';

export interface Sample {
  /** By stage: the same items in the same order, or nothing where the stage has not scored them all. */
  scores: (readonly ItemScore[] | undefined)[];
  /** Items of one image have one number. Absent where no two share an image. */
  clusters?: number[];
  /** CIDEr can pass 100. */
  isUnbounded?: boolean;
  /** By stage, in place of items. With `isRatio` they are perplexities. */
  totals?: { byStage: (Total | undefined)[]; isRatio: boolean };
}

export interface Comparison {
  /** In points, or for documents in per cent. */
  difference: number;
  interval: Interval;
  /** The difference's standard error. */
  error: number;
  p: number;
  items: number;
  /** The items that got better, and worse. */
  gained: number;
  lost: number;
}

const ENOUGH_CHANGES = 10;
/** In nats. Taking a token from a sum leaves its last digits behind. */
const ROUND_OFF = 1e-9;

const isDocuments = (items: readonly ItemScore[]): boolean => items[0]!.tokens !== undefined;
const isRightOrWrong = (items: readonly ItemScore[]): boolean =>
  items.every(({ score }) => score === 0 || score === 100);
const lossesOf = (documents: readonly ItemScore[]): number[] => documents.map((one) => -one.logLikelihoods![0]!);
const inPoints = ([low, high]: Interval): Interval => [100 * low, 100 * high];

export function clustersOf(images: readonly (string | undefined)[]): number[] | undefined {
  const numbers = new Map<string | number, number>();
  const clusters = images.map((image, item) => {
    if (!numbers.has(image ?? item)) numbers.set(image ?? item, numbers.size);
    return numbers.get(image ?? item)!;
  });
  return numbers.size < images.length ? clusters : undefined;
}

function perplexityIntervals(documents: readonly ItemScore[]): { interval: Interval; bitsInterval: Interval } {
  const per = (unit: 'tokens' | 'bytes'): Interval =>
    tInterval(
      jackknife(
        lossesOf(documents),
        documents.map((one) => one[unit]!),
        (loss, size) => loss / size,
      ),
    );
  const [[low, high], [fewest, most]] = [per('tokens'), per('bytes')];
  return { interval: [Math.exp(low), Math.exp(high)], bitsInterval: [fewest / Math.LN2, most / Math.LN2] };
}

/** Nothing for a lone document or image. */
export function intervalsOf(
  items: readonly ItemScore[],
  { clusters, isUnbounded }: Omit<Sample, 'scores'>,
): { interval?: Interval; bitsInterval?: Interval } {
  if (items.length === 0) return {};
  if (isDocuments(items)) return items.length > 1 ? perplexityIntervals(items) : {};
  const estimate = clusteredMean(
    items.map(({ score }) => score),
    clusters,
  );
  const [share, { error, freedom }] = [estimate.value / 100, estimate];
  if (!clusters && !isUnbounded && isRightOrWrong(items)) return { interval: inPoints(wilson(share, items.length)) };
  if (freedom < 1) return {};
  if (isUnbounded || share > 1 || share < 0) {
    const [low, high] = tInterval(estimate);
    return { interval: [isUnbounded ? Math.max(0, low) : low, high] };
  }
  // As many right-or-wrong items as would give this error. That keeps the interval honest near 0 and 100.
  const effective = error > 1e-9 ? (share * (1 - share)) / (error / 100) ** 2 : freedom + 1;
  return { interval: inPoints(wilson(share, effective, criticalT(freedom))) };
}

function compareDocuments(
  before: readonly ItemScore[],
  after: readonly ItemScore[],
  inBits: boolean,
): Omit<Comparison, 'items'> | undefined {
  if (before.length < 2) return undefined;
  const [old, now] = [lossesOf(before), lossesOf(after)];
  const rises = now.map((loss, index) => (Math.abs(loss - old[index]!) < ROUND_OFF ? 0 : loss - old[index]!));
  const logRatio = inBits
    ? jackknife(now, old, (top, bottom) => Math.log(top / bottom))
    : jackknife(
        rises,
        after.map(({ tokens }) => tokens!),
        (rise, tokens) => rise / tokens,
      );
  const percent = (log: number): number => 100 * Math.expm1(log);
  return {
    difference: percent(logRatio.value),
    interval: tInterval(logRatio).map(percent) as Interval,
    error: 100 * logRatio.error,
    p: tTest(logRatio),
    gained: rises.filter((rise) => rise < 0).length,
    lost: rises.filter((rise) => rise > 0).length,
  };
}

function compareValues(
  differences: readonly number[],
  clusters: number[] | undefined,
  kind: 'right or wrong' | 'graded' | 'nats',
): Comparison | undefined {
  const items = differences.length;
  const gained = differences.filter((value) => value > 0).length;
  const lost = differences.filter((value) => value < 0).length;
  const estimate = clusteredMean(differences, clusters);
  const shared = { difference: estimate.value, items, gained, lost };
  if (kind === 'right or wrong' && !clusters) {
    const interval = inPoints(bonettPrice(gained, lost, items));
    return { ...shared, interval, error: (interval[1] - interval[0]) / 2 / Z, p: midPMcNemar(gained, lost) };
  }
  if (estimate.freedom < 1) return undefined;
  const own = { interval: tInterval(estimate), error: estimate.error };
  if (kind === 'nats' || gained + lost >= ENOUGH_CHANGES) return { ...shared, ...own, p: tTest(estimate) };
  // That few items changed, and by little, does not show that none would flip.
  const reach = 100 * bonettPrice(0, 0, estimate.freedom + 1)[1];
  const interval: Interval = [
    Math.min(own.interval[0], estimate.value - reach),
    Math.max(own.interval[1], estimate.value + reach),
  ];
  return { ...shared, interval, error: Math.max(own.error, reach / Z), p: tTest(estimate) };
}

/** With `inBits`, documents are compared in bits per byte. */
export function compare(
  { scores, clusters, isUnbounded, totals }: Sample,
  from: number,
  to: number,
  inBits = false,
): Comparison | undefined {
  if (totals?.byStage[from] && totals.byStage[to]) {
    return compareTotals(totals.byStage[from], totals.byStage[to], totals.isRatio);
  }
  const [before, after] = [scores[from], scores[to]];
  if (!before?.length || !after) return undefined;
  if (isDocuments(before)) {
    const compared = compareDocuments(before, after, inBits);
    return compared && { ...compared, items: before.length };
  }
  const differences = after.map(({ score }, item) => score - before[item]!.score);
  return compareValues(
    differences,
    clusters,
    !isUnbounded && isRightOrWrong(before) && isRightOrWrong(after) ? 'right or wrong' : 'graded',
  );
}

/** By the lenient score, where the items have one. */
export function compareLenient(sample: Sample, from: number, to: number): Comparison | undefined {
  const pair = [sample.scores[from], sample.scores[to]];
  if (!pair.every((items) => items?.every(({ lenient }) => lenient !== undefined))) return undefined;
  const scores = pair.map((items) => items!.map(({ id, lenient }) => ({ id, score: lenient! })));
  return compare({ ...sample, scores }, 0, 1);
}

/** Whether the lenient score of some item moved otherwise than its strict one. If none did, they are one test. */
export function movesApart({ scores }: Sample, from: number, to: number): boolean {
  const forgiven = ({ score, lenient = score }: ItemScore): number => lenient - score;
  return scores[to]?.some((item, index) => forgiven(item) !== forgiven(scores[from]![index]!)) ?? false;
}

/** A lone document has a difference and no test. */
export type Rest = Comparison | { difference: number; p?: undefined };

/** Documents without their first tokens, which nothing but the start of a text foretells. */
export function compareRests({ scores }: Sample, from: number, to: number, inBits: boolean): Rest | undefined {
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

/** A change in perplexity must show with and without the first tokens, so the weaker evidence counts. */
export function jointP({ p, difference }: Comparison, rest: Rest | undefined): number {
  if (rest?.p === undefined) return p;
  return rest.difference * difference > 0 ? Math.max(p, rest.p) : 1;
}

/** The log-likelihood of the right choice, in nats. */
export function compareLikelihoods({ scores, clusters }: Sample, from: number, to: number): Comparison | undefined {
  const differences = scores[to]?.map(({ right }, item) => right! - (scores[from]?.[item]!.right ?? NaN)) ?? [];
  return differences.some(Boolean) && differences.every(Number.isFinite)
    ? compareValues(differences, clusters, 'nats')
    : undefined;
}
