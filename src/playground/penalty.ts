/** Regularisation: elastic weight consolidation (Kirkpatrick et al. 2017), with He et al.'s weighting by similarity. */
import type { AdapterLayer } from '../requests/trainer';
import { addThroughFactors, updateOf } from './weights';

/** Returns the penalty, and adds its gradient to `gradient`. */
export type Penalty = (factors: Float32Array, gradient: Float32Array) => number;

/** Each weight is held by the old task that needs it most, and less so if that task is like the new one. */
export function stiffnessOf(importances: readonly Float32Array[], similarities: readonly number[]): Float32Array {
  return importances[0]!.map((_, weight) => {
    let holder = 0;
    for (let task = 1; task < importances.length; task++)
      if (importances[task]![weight]! > importances[holder]![weight]!) holder = task;
    return importances[holder]![weight]! * (1 - similarities[holder]!);
  });
}

/** The penalty is `strength` times the mean over all weights of their stiffness times their squared move since `start`. */
export function penaltyOf(
  layers: readonly AdapterLayer[],
  start: Float32Array,
  stiffness: Float32Array,
  strength: number,
): Penalty {
  const [before, scale] = [updateOf(layers, start), strength / stiffness.length];
  return (factors, gradient) => {
    const slopes = updateOf(layers, factors);
    let total = 0;
    for (let weight = 0; weight < slopes.length; weight++) {
      const move = slopes[weight]! - before[weight]!;
      total += stiffness[weight]! * move * move;
      slopes[weight] = 2 * scale * stiffness[weight]! * move;
    }
    addThroughFactors(layers, factors, slopes, gradient);
    return scale * total;
  };
}
