/** Regularisation: elastic weight consolidation (Kirkpatrick et al. 2017), with He et al.'s weighting by similarity. */
import { byLayer, type AdapterLayer, type Factors } from '../requests/trainer';
import { RANK, updateOf } from './weights';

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
    const slopes = byLayer(layers, gradient);
    let [total, first] = [0, 0];
    for (const [name, own] of byLayer(layers, factors)) {
      total += holdLayer(own, slopes.get(name)!, before.subarray(first), stiffness.subarray(first), scale);
      first += (own.up.length * own.down.length) / RANK ** 2;
    }
    return total;
  };
}

/** One layer's part of the penalty. It adds to the `slopes` of the layer's factors. */
function holdLayer(
  { down, up }: Factors,
  slopes: Factors,
  before: Float32Array,
  stiffness: Float32Array,
  scale: number,
): number {
  const ofDown = slopes.down;
  let total = 0;
  for (let output = 0, weight = 0; output < up.length; output += RANK) {
    const [a, b, c, d] = [up[output]!, up[output + 1]!, up[output + 2]!, up[output + 3]!];
    let [ofA, ofB, ofC, ofD] = [0, 0, 0, 0];
    for (let input = 0; input < down.length; input += RANK, weight++) {
      const move =
        a * down[input]! + b * down[input + 1]! + c * down[input + 2]! + d * down[input + 3]! - before[weight]!;
      const slope = 2 * scale * stiffness[weight]! * move;
      total += (slope * move) / 2;
      ofA += slope * down[input]!;
      ofB += slope * down[input + 1]!;
      ofC += slope * down[input + 2]!;
      ofD += slope * down[input + 3]!;
      ofDown[input]! += slope * a;
      ofDown[input + 1]! += slope * b;
      ofDown[input + 2]! += slope * c;
      ofDown[input + 3]! += slope * d;
    }
    [ofA, ofB, ofC, ofD].forEach((slope, column) => (slopes.up[output + column]! += slope));
  }
  return total;
}
