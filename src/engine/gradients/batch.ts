/** One pass of training, and the inputs of a program that are computed from it. */
import type { Tree } from '../packing';
import { input, type Shape, type Tensor } from './tensors';

/** The loss is the sum of each target's weight times the negative log-probability of its token. */
export interface Target {
  /** A place among the batch's `rows`. */
  row: number;
  token: number;
  weight: number;
}

/** Its tokens form a tree, as in scoring. But no cache joins passes, so each holds whole sequences. */
export interface Batch extends Pick<Tree, 'tokens' | 'depths' | 'parents'> {
  /** The tokens that predict something. */
  rows: number[];
  targets: Target[];
  factors: Float32Array;
  /** The token `FIRST_VECTOR + n` stands for the nth of these. */
  vectors?: readonly Float32Array[];
}

/** It gets an array of zeros to fill. */
type Fill = (values: Float32Array, batch: Batch) => unknown;

export class Inputs {
  readonly fills = new Map<Tensor, Fill>();
  private readonly named = new Map<unknown, Tensor>();

  /** Layers that ask with the same key share one input. */
  of(key: unknown, shape: Shape, fill: Fill): Tensor {
    if (!this.named.has(key)) {
      this.named.set(key, input(...shape));
      this.fills.set(this.named.get(key)!, fill);
    }
    return this.named.get(key)!;
  }

  /** A matrix of tokens by tokens, with `own` where a token meets itself or an ancestor within `window`. */
  ancestors(own: number, others: number, window = Infinity): Tensor {
    return this.of(`ancestors ${own} ${others} ${window}`, [1, 1, 'tokens', 'tokens'], (values, { parents }) => {
      values.fill(others);
      parents.forEach((_, row) => {
        for (let slot = row, seen = 0; slot >= 0 && seen < window; slot = parents[slot]!, seen++) {
          values[row * parents.length + slot] = own;
        }
      });
    });
  }

  /** A matrix of tokens by tokens, with ones where `isSet`. */
  square(key: string, isSet: (row: number, column: number) => boolean): Tensor {
    return this.of(key, [1, 1, 'tokens', 'tokens'], (values, { tokens: { length } }) =>
      values.forEach((_, at) => (values[at] = Number(isSet(Math.floor(at / length), at % length)))),
    );
  }
}
