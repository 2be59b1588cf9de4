/**
 * Layers as single steps with gradients of their own, for a backend that has kernels for them. They compute what
 * forward.ts and mixers.ts write in plain tensors, in far fewer passes over memory. Every width must be of whole vectors.
 */
import type { Attention } from '../../models/architectures/operations';
import type { Batch, Inputs } from './batch';
import { capped } from './mixers';
import { fused, type Shape, type Tensor } from './tensors';

const integers = (inputs: Inputs, key: string, shape: Shape, valuesOf: (batch: Batch) => number[]): Tensor =>
  inputs.of(key, shape, (values, batch) => new Int32Array(values.buffer).set(valuesOf(batch)));

/** The batch's `rows` of `x`. It has a gradient only if no row comes twice. */
export function picked(inputs: Inputs, x: Tensor): Tensor {
  const rows = integers(inputs, 'picked', ['rows'], ({ rows }) => rows);
  const places = integers(inputs, 'places', ['tokens'], ({ rows, tokens }) => {
    const all = tokens.map(() => -1);
    rows.forEach((row, place) => (all[row] = place));
    return all;
  });
  return fused('pick', x.shape.with(0, 'rows'), [x, rows], [], (gradient) =>
    fused('pick', x.shape, [gradient, places]),
  );
}

/** RoPE. Its gradient is turned back by the same angles. */
export function rotated(x: Tensor, waves: Tensor[], pairs: number, sign = 1): Tensor {
  const settings = [sign, waves[0]!.shape.at(-1)!, pairs];
  return fused('rotate', x.shape, [x, ...waves], settings, (gradient) => rotated(gradient, waves, pairs, -sign));
}

/** An RMS norm of each run of channels that is as long as the `gains`. */
export function normalised(x: Tensor, gains: Tensor, epsilon: number): Tensor {
  const settings = [epsilon, gains.shape[0]!];
  return fused('norm', x.shape, [x, gains], settings, (gradient) =>
    fused('norm', x.shape, [x, gains, gradient], settings),
  );
}

/** silu(gate) * x */
export const siluGated = (gate: Tensor, x: Tensor): Tensor =>
  fused('siluGate', x.shape, [gate, x], [], (gradient, place) =>
    place === 0 ? fused('siluGateGradient', x.shape, [gate, x, gradient]) : siluGated(gate, gradient),
  );

/** A token has a score only for each of its ancestors, by their depths. So a pass costs no more than its sequences. */
export function attend(inputs: Inputs, [query, key, value]: Tensor[], attention: Attention): Tensor {
  const { heads, keyValueHeads, headWidth, scale, cap, window } = attention;
  const links = integers(inputs, 'links', ['tokens', 3], ({ parents, depths }) => {
    // The tree is listed depth first, so a token's descendants follow it without a gap.
    const ends = parents.map((_, token) => token + 1);
    for (let token = parents.length - 1; token >= 0; token--) {
      const parent = parents[token]!;
      if (parent >= 0) ends[parent] = Math.max(ends[parent]!, ends[token]!);
    }
    return parents.flatMap((parent, token) => [parent, depths[token]!, ends[token]!]);
  });
  const byPath: Shape = ['tokens', heads, 'path'];
  const settings = (factor: number): Shape => [factor, heads, heads / keyValueHeads, headWidth, 'path'];

  // The gradients of these three products are again such products.
  const dots = (a: Tensor, b: Tensor, factor: number): Tensor =>
    fused('dotAncestors', byPath, [a, b, links], settings(factor), (gradient, place) =>
      place === 0 ? sumAncestors(gradient, b, factor) : sumDescendants(gradient, a, factor),
    );
  const sumAncestors = (weights: Tensor, x: Tensor, factor: number): Tensor =>
    fused('sumAncestors', query!.shape, [weights, x, links], settings(factor), (gradient, place) =>
      place === 0 ? dots(gradient, x, factor) : sumDescendants(weights, gradient, factor),
    );
  const sumDescendants = (weights: Tensor, x: Tensor, factor: number): Tensor =>
    fused('sumDescendants', key!.shape, [weights, x, links], settings(factor));

  const [scores, seen] = [capped(dots(query!, key!, scale), cap), Math.min(window, 2 ** 24)];
  const weights: Tensor = fused('pathSoftmax', byPath, [scores, links], [seen, 'path'], (gradient) =>
    fused('softmaxGradient', byPath, [weights, gradient], [0, 'path']),
  );
  return sumAncestors(weights, value!, 1);
}
