/** An adapter's effect on the weights. An array of weights has each layer's matrix in turn, with a row for each output. */
import { LEARNER_RANK } from '../engine/gradients/learner';
import { byLayer, factorCount, weightCount, type AdapterLayer } from '../requests/trainer';
import type { Random } from './world/random';

type Layers = readonly AdapterLayer[];

/** Loops over every weight are written out for this rank, since a loop over the rank would take most of their time. */
export const RANK = LEARNER_RANK satisfies 4;

/** As PEFT starts one: `down` is random and `up` is zero, so it changes nothing yet. */
export function newAdapter(layers: Layers, random: Random): Float32Array {
  const factors = new Float32Array(factorCount(layers));
  for (const { down, rank } of byLayer(layers, factors).values()) {
    const bound = Math.sqrt(rank / down.length);
    down.forEach((_, at) => (down[at] = random.between(-bound, bound)));
  }
  return factors;
}

/** What the adapter adds to each weight. */
export function updateOf(layers: Layers, factors: Float32Array): Float32Array {
  const update = new Float32Array(weightCount(layers));
  let at = 0;
  for (const { down, up } of byLayer(layers, factors).values()) {
    for (let output = 0; output < up.length; output += RANK) {
      const [a, b, c, d] = [up[output]!, up[output + 1]!, up[output + 2]!, up[output + 3]!];
      for (let input = 0; input < down.length; input += RANK)
        update[at++] = a * down[input]! + b * down[input + 1]! + c * down[input + 2]! + d * down[input + 3]!;
    }
  }
  return update;
}
