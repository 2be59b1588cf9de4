/** A distribution over a whole vocabulary, cut down to what is cheap to store. */
import { scramble } from '../../common/numbers';
import type { Expectation } from '../../requests/trainer';
import { notANumber } from '../faults';

const LEAST_SHARE = 1 / 256;

/**
 * Keeps each likely token with its own share, and draws from the others at even steps. On average that is the whole
 * distribution. The likely tokens alone would teach a model to give up rare words, which ruins its perplexity.
 */
export function sparseSample(slices: readonly Float32Array[], seed: number): Expectation {
  const [tokens, shares]: [number[], number[]] = [[], []];
  let [token, gathered] = [0, (LEAST_SHARE * scramble(seed + 1)) / 2 ** 32];
  for (const slice of slices) {
    for (let at = 0; at < slice.length; at++, token++) {
      const share = slice[at]!;
      if (share < LEAST_SHARE) {
        if ((gathered += share) < LEAST_SHARE) continue;
        gathered -= LEAST_SHARE;
      } else if (!(share <= 2)) throw notANumber('a likelihood');
      tokens.push(token);
      shares.push(Math.max(share, LEAST_SHARE));
    }
  }
  return { tokens, shares };
}
