import { range } from '../../common/numbers';
import type { Weights } from '../../models/weights/weights';

const READS_AT_ONCE = 3;

/** Reads one weight, and puts it in its place. */
export type Load = (weights: Weights) => Promise<void>;

/** Only a few weights are ever held unrounded: the next ones are read while one is rounded. */
export async function loadAll(
  loads: readonly Load[],
  weights: Weights,
  onShare?: (share: number) => void,
): Promise<void> {
  const waiting = loads.toReversed();
  let done = 0;
  const lanes = range(READS_AT_ONCE).map(async () => {
    for (let load = waiting.pop(); load; load = waiting.pop()) {
      await load(weights);
      onShare?.(++done / loads.length);
    }
  });
  // After a failure the other lanes find nothing left. They are awaited, so that none writes to what was freed.
  await Promise.all(lanes).finally(() => {
    waiting.length = 0;
    return Promise.allSettled(lanes);
  });
}
