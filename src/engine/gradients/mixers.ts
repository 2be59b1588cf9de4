/** The layers in which a token depends on its ancestors. Each is a product with matrices of tokens by tokens. */
import { range } from '../../common/numbers';
import type { Attention, Recurrence } from '../../models/architectures/operations';
import { tapsOf } from '../cache-layout';
import type { Inputs } from './batch';
import { add, detached, map, max, multiply, product, reshape, softmax, subtract } from './tensors';
import { sumAlong, transpose, type Tensor } from './tensors';

/** A pass of training has at most this many tokens, since every layer's results are held until its gradient is taken. */
export const MOST_TOKENS = 512;

const BLOCKED = -1e30;
/** What has decayed by e to this power is lost in float32's rounding. */
const FORGOTTEN = -30;

export const capped = (x: Tensor, cap: number | undefined): Tensor =>
  cap ? multiply(map('tanh', multiply(x, 1 / cap)), cap) : x;

/** From tokens by channels to key heads by the heads that share each by tokens by channels. */
function byHead(x: Tensor, keyHeads: number, group = 1): Tensor {
  return transpose(reshape(x, 'tokens', keyHeads, group, (x.shape[1] as number) / keyHeads / group), 1, 2, 0, 3);
}

const byToken = (x: Tensor, width: number): Tensor => reshape(transpose(x, 2, 0, 1, 3), 'tokens', width);

export function attend(inputs: Inputs, [query, key, value]: Tensor[], attention: Attention): Tensor {
  const { heads, keyValueHeads, headWidth, scale, cap, window } = attention;
  const queries = byHead(query!, keyValueHeads, heads / keyValueHeads);
  const scores = capped(product(queries, byHead(multiply(key!, scale), keyValueHeads), [false, true]), cap);
  const weights = softmax(add(scores, inputs.ancestors(0, BLOCKED, window)));
  return byToken(product(weights, byHead(value!, keyValueHeads)), heads * headWidth);
}

/** `kernel` has a row for each tap. */
export function convolve(inputs: Inputs, x: Tensor, kernel: Tensor, taps: number): Tensor {
  const width = x.shape[1]!;
  const shifts = inputs.of(`taps ${taps}`, [taps, 'tokens', 'tokens'], (values, { parents }) => {
    const { length } = parents;
    for (const row of range(length)) {
      tapsOf(parents, row, taps).forEach(
        (slot, tap) => slot >= 0 && (values[(tap * length + row) * length + slot] = 1),
      );
    }
  });
  const tapped = product(shifts, reshape(x, 1, 'tokens', width));
  return reshape(sumAlong(multiply(tapped, reshape(kernel, taps, 1, width)), 0), 'tokens', width);
}

function softplus(x: Tensor): Tensor {
  const positive = max(x, 0);
  return add(positive, map('log', add(map('exp', subtract(x, multiply(positive, 2))), 1)));
}

/** Solves (I + L)·X = B, where L is what lies below the diagonal of `matrix`. onnx/recurrence.ts explains the inverse. */
function solved(inputs: Inputs, matrix: Tensor, known: Tensor): Tensor {
  const below = inputs.square('below', (row, column) => row > column);
  const lower = multiply(matrix, below);
  const fixed = detached(lower);
  const corners = (level: number): Tensor =>
    multiply(
      fixed,
      inputs.square(`corners ${level}`, (row, column) => (row ^ column) >> level === 1),
    );
  const identity = inputs.square('identity', (row, column) => row === column);
  let inverse = subtract(identity, corners(0));
  for (let level = 1; 2 ** level < MOST_TOKENS; level++) {
    inverse = subtract(inverse, product(product(inverse, corners(level)), inverse));
  }
  // One step of refinement changes no value, but has the solution's exact gradient without that of the inverse.
  const solution = detached(product(inverse, known));
  return add(solution, product(inverse, subtract(subtract(known, solution), product(lower, solution))));
}

/** Takes the operation's two weights, and then its inputs. */
export function recur(
  inputs: Inputs,
  [logRates, stepBiases, query, key, value, step, strength]: Tensor[],
  { heads, keyHeads, valueWidth }: Recurrence,
): Tensor {
  const [group, seen] = [heads / keyHeads, inputs.ancestors(1, 0)];
  const ofHeads = (x: Tensor): Tensor => byHead(x, keyHeads, group);
  const times = softplus(add(step!, stepBiases!));
  const logDecays = max(multiply(times, multiply(map('exp', logRates!), -1)), FORGOTTEN);
  const sums = product(seen, ofHeads(logDecays));
  const since = multiply(subtract(sums, reshape(sums, keyHeads, group, 1, 'tokens')), seen);
  const decays = multiply(map('exp', max(since, FORGOTTEN)), seen);

  const [keys, values] = [byHead(key!, keyHeads), ofHeads(value!)];
  const weightsFor = (vectors: Tensor): Tensor => multiply(product(vectors, keys, [false, true]), decays);
  const strengths = strength && ofHeads(map('sigmoid', strength));
  const updates = strengths
    ? solved(inputs, multiply(strengths, weightsFor(keys)), multiply(strengths, values))
    : multiply(values, ofHeads(times));
  return byToken(product(weightsFor(byHead(query!, keyHeads)), updates), heads * valueWidth);
}
