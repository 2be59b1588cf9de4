/** Textbook 95% intervals and two-sided tests. samples.ts picks the one that fits a task's scores. */
// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- the declaration bundler finds it no other way
/// <reference path="./jstat.d.ts" />
import jStat from 'jstat';
import { mean, sum } from '../../common/numbers';

export const ALPHA = 0.05;

export type Interval = [low: number, high: number];

export interface Estimate {
  value: number;
  /** The standard error. */
  error: number;
  /** The degrees of freedom. With infinitely many, the t distribution is the normal one. */
  freedom: number;
}

export const normalQuantile = (share: number): number => jStat.normal.inv(share, 0, 1);

export const Z = normalQuantile(1 - ALPHA / 2);

/** jStat finds a critical value by a slow search, and all the comparisons of a task need the same one. */
const criticalValues = new Map([[Infinity, Z]]);

export function criticalT(freedom: number): number {
  if (!criticalValues.has(freedom)) criticalValues.set(freedom, jStat.studentt.inv(1 - ALPHA / 2, freedom));
  return criticalValues.get(freedom)!;
}

export function wilson(share: number, items: number, z = Z): Interval {
  const centre = (share + z ** 2 / (2 * items)) / (1 + z ** 2 / items);
  const half = (z * Math.sqrt((share * (1 - share)) / items + (z / (2 * items)) ** 2)) / (1 + z ** 2 / items);
  return [Math.max(0, centre - half), Math.min(1, centre + half)];
}

/** The interval of a paired change in accuracy, from the numbers of items that turned right and wrong. */
export function bonettPrice(gained: number, lost: number, items: number): Interval {
  const [up, down] = [(gained + 1) / (items + 2), (lost + 1) / (items + 2)];
  const half = Z * Math.sqrt((up + down - (up - down) ** 2) / (items + 2));
  return [Math.max(-1, up - down - half), Math.min(1, up - down + half)];
}

export function midPMcNemar(gained: number, lost: number): number {
  if (gained === lost) return 1;
  const atMost = (heads: number): number => (heads < 0 ? 0 : jStat.ibeta(0.5, gained + lost - heads, heads + 1));
  return atMost(Math.min(gained, lost)) + atMost(Math.min(gained, lost) - 1);
}

/** `clusters` numbers each value's group from 0. Without it, the values are independent. */
export function clusteredMean(values: readonly number[], clusters?: readonly number[]): Estimate {
  const value = mean(values);
  const residuals: number[] = [];
  values.forEach((own, index) => {
    const cluster = clusters?.[index] ?? index;
    residuals[cluster] = (residuals[cluster] ?? 0) + own - value;
  });
  const squares = residuals.flatMap((residual) => residual ** 2);
  const freedom = squares.length - 1;
  return { value, error: Math.sqrt((sum(squares) * squares.length) / freedom) / values.length, freedom };
}

/** Estimates a statistic of two columns' sums, such as their ratio, by leaving out one row at a time. */
export function jackknife(
  tops: readonly number[],
  bottoms: readonly number[],
  statistic: (top: number, bottom: number) => number,
): Estimate {
  const [top, bottom, freedom] = [sum(tops), sum(bottoms), tops.length - 1];
  const without = tops.map((own, index) => statistic(top - own, bottom - bottoms[index]!));
  return { value: statistic(top, bottom), error: clusteredMean(without).error * freedom, freedom };
}

export function tInterval({ value, error, freedom }: Estimate): Interval {
  const half = criticalT(freedom) * error;
  return [value - half, value + half];
}

export function tTest({ value, error, freedom }: Estimate): number {
  if (freedom === Infinity) return 2 * jStat.normal.cdf(-Math.abs(value / error), 0, 1);
  // If every item moved by the same amount, t is undefined. The sign test takes its place.
  if (error <= 1e-12 * Math.abs(value)) return value === 0 ? 1 : 2 ** -freedom;
  return jStat.ibeta(freedom / (freedom + (value / error) ** 2), freedom / 2, 0.5);
}

export function holm(pValues: readonly number[]): number[] {
  const adjusted = [...pValues];
  let highest = 0;
  [...pValues.keys()]
    .sort((a, b) => pValues[a]! - pValues[b]!)
    .forEach((index, rank) => {
      adjusted[index] = highest = Math.max(highest, Math.min(1, (pValues.length - rank) * pValues[index]!));
    });
  return adjusted;
}
