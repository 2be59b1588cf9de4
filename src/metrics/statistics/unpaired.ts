/** Scores that came with a standard error and no items. Two of them are taken as independent, which is on the safe side. */
import { normalP, Z, type Interval } from './inference';
import type { Comparison } from './samples';

export interface Total {
  value: number;
  error: number;
}

const around = (value: number, error: number): Interval => [value - Z * error, value + Z * error];

/** A share stays between 0 and 100. */
export function totalInterval({ value, error }: Total, isShare: boolean): Interval {
  const [low, high] = around(value, error);
  return [value >= 0 && isShare ? Math.max(0, low) : low, value <= 100 && isShare ? Math.min(100, high) : high];
}

/** With `isRatio`, as for perplexities, the change is in per cent. Two errors of 0 say nothing of the noise. */
export function compareTotals(before: Total, after: Total, isRatio: boolean): Comparison | undefined {
  const change = isRatio ? Math.log(after.value / before.value) : after.value - before.value;
  const error = Math.hypot(...[before, after].map((own) => own.error / (isRatio ? own.value : 1)));
  if (!(error > 0 && Number.isFinite(change / error))) return undefined;
  const shown = (value: number): number => (isRatio ? 100 * Math.expm1(value) : value);
  return {
    difference: shown(change),
    interval: around(change, error).map(shown) as Interval,
    error: isRatio ? 100 * error : error,
    p: normalP(change / error),
    items: 0,
    gained: 0,
    lost: 0,
  };
}
