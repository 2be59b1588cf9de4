/** The training loop of one stage. */
import { Adam } from '../common/adam';
import { euclideanLength, range } from '../common/numbers';
import type { Gradient } from '../requests/trainer';
import type { Penalty } from './penalty';

const WARM_UP_SHARE = 0.1;
const LONGEST_GRADIENT = 1;
const [ROUNDS, BRANCHES] = [2, 2];

export interface Tuning {
  /** The gradient of the loss on that step's batch. */
  gradientAt(factors: Float32Array, step: number): Promise<Gradient>;
  penalty?: Penalty;
  steps: number;
  rate: number;
}

export interface Tuned {
  /** After the step. They are never changed again. */
  factors: Float32Array;
  /** Before the step, with the penalty. */
  loss: number;
  /** Which part of the stage this is, if it has several. */
  part?: string;
}

/** Adam with clipped gradients. The rate rises over the first tenth of the steps, and then falls in a line. */
export async function* tune(start: Float32Array, { gradientAt, penalty, steps, rate }: Tuning): AsyncGenerator<Tuned> {
  const [adam, rates, warmUp] = [Adam.from(start), start.map(() => rate), Math.ceil(WARM_UP_SHARE * steps)];
  let factors = start;
  for (const step of range(steps)) {
    const { loss, gradient } = await gradientAt(factors, step);
    const cost = penalty?.(factors, gradient) ?? 0;
    const clipping = Math.min(1, LONGEST_GRADIENT / euclideanLength(gradient));
    for (let at = 0; at < gradient.length; at++) gradient[at]! *= clipping;
    adam.step(gradient, rates, Math.min((step + 1) / warmUp, (steps - step) / (steps - warmUp + 1)));
    factors = adam.factors.slice();
    yield { factors, loss: loss + cost };
  }
}

/**
 * Branch-and-Merge (Alexandrov et al. 2024). In each round, the branches start alike and train on batches of their own.
 * The merge is the mean of their factors, so it is again one adapter of the same rank.
 */
export async function* branchAndMerge(start: Float32Array, tuning: Tuning): AsyncGenerator<Tuned> {
  const steps = tuning.steps / (ROUNDS * BRANCHES);
  let merged = start;
  for (const round of range(ROUNDS)) {
    const ends: Float32Array[] = [];
    for (const branch of range(BRANCHES)) {
      const first = (round * BRANCHES + branch) * steps;
      const gradientAt: Tuning['gradientAt'] = (factors, step) => tuning.gradientAt(factors, first + step);
      let done = 0;
      for await (const { factors, loss } of tune(merged, { ...tuning, steps, gradientAt })) {
        if (++done === steps) ends.push(factors);
        const isMerged = ends.length === BRANCHES;
        if (isMerged) merged = factors.map((_, at) => ends.reduce((total, end) => total + end[at]!, 0) / BRANCHES);
        const part = isMerged ? `the merge of round ${round + 1}` : `branch ${branch + 1} of round ${round + 1}`;
        yield { factors: isMerged ? merged : factors, loss, part };
      }
    }
  }
}
