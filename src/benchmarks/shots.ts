/** Which rows serve as an item's shots. An item is never among its own. */
import { range } from '../common/numbers';
import type { Example } from './benchmark';
import { PythonRandom } from './python-random';

const HARNESS_SEED = 1234;

/** The first `shots` of the candidates that may serve the item, or all that may. */
export function shotsAmong(candidates: readonly Example[], item: Example, shots: number): Example[] {
  const chosen: Example[] = [];
  for (const candidate of candidates) {
    if (chosen.length === shots) break;
    const isItem = candidate.solved.prompt === item.solved.prompt && candidate.solved.answer === item.solved.answer;
    if (!isItem && candidate.subject === item.subject) chosen.push(candidate);
  }
  return chosen;
}

/**
 * The rows of the pool that the harness draws for the items at `positions`, which ascend. One generator serves a whole
 * task, so the items that a sample leaves out draw too, and an item's shots do not depend on the sample.
 */
export function harnessDraws(positions: readonly number[], poolSize: number, count: number): number[][] {
  const random = new PythonRandom(HARNESS_SEED);
  const draws = range(positions.at(-1)! + 1).map(() => random.sample(poolSize, count));
  return positions.map((position) => draws[position]!);
}
