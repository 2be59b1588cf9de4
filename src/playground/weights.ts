/** An adapter's effect on the weights. An array of weights has each layer's matrix in turn, with a row for each output. */
import { sum } from '../common/numbers';
import { byLayer, factorCount, type AdapterLayer } from '../requests/trainer';
import type { Random } from './world/random';

type Layers = readonly AdapterLayer[];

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
  const update = new Float32Array(sum(layers.map(({ inputs, outputs }) => inputs * outputs)));
  let at = 0;
  for (const { rank, down, up } of byLayer(layers, factors).values()) {
    for (let output = 0; output < up.length; output += rank) {
      for (let input = 0; input < down.length; input += rank) {
        let value = 0;
        for (let middle = 0; middle < rank; middle++) value += up[output + middle]! * down[input + middle]!;
        update[at++] = value;
      }
    }
  }
  return update;
}

/** Turns a gradient for the weights into that for the factors, and adds it to `gradient`. */
export function addThroughFactors(
  layers: Layers,
  factors: Float32Array,
  ofWeights: Float32Array,
  gradient: Float32Array,
): void {
  const slopes = byLayer(layers, gradient);
  let at = 0;
  for (const [name, { rank, down, up }] of byLayer(layers, factors)) {
    const { down: ofDown, up: ofUp } = slopes.get(name)!;
    for (let output = 0; output < up.length; output += rank, at += down.length / rank) {
      for (let middle = 0; middle < rank; middle++) {
        const factor = up[output + middle]!;
        let total = 0;
        for (let input = middle, weight = at; input < down.length; input += rank, weight++) {
          total += ofWeights[weight]! * down[input]!;
          ofDown[input]! += ofWeights[weight]! * factor;
        }
        ofUp[output + middle]! += total;
      }
    }
  }
}
