/**
 * A recurrent layer in plain operators, for all of a pass's tokens at once.
 *
 * A token's state is the sum of its ancestors' keys times their updates, each scaled by the decay since then. So reading
 * the state is attention without a softmax. Under the delta rule, an update depends on what its key reads, and so on
 * the earlier updates of the same pass. That is a triangular system, which is solved by inverting its matrix.
 */
import type { Tensor } from 'onnxruntime-web';
import { range } from '../../common/numbers';
import type { Recurrence } from '../../models/architectures/operations';
import type { Pass } from '../backend';
import { cachedIn } from './cache';
import type { OrtModule } from './feeds';
import { maskIn, type Columns } from './mask';
import type { OnnxGraph } from './onnx';
import type { Signature } from './signature';

/** The inverse takes one step for each doubling, and its cost for each token grows with the square of a pass's length. */
const DOUBLINGS = 7;
export const RECURRENT_PASS_TOKENS = 2 ** DOUBLINGS;
/** What has decayed by e to this power is lost in float32's rounding. */
const FORGOTTEN = -30;
/** Multiples of one over this add up exactly, over thousands of tokens. */
const COARSE_STEPS = 64;
/** Below this, log(1 + y) loses more to rounding than 2y / (2 + y) is off by. */
const SMALL = 0.01;

function softplus(graph: OnnxGraph, x: string): string {
  const y = graph.node('Exp', [graph.node('Neg', [graph.node('Abs', [x])])]);
  const plus = (term: number): string => graph.node('Add', [y, graph.scalar(term)]);
  const [near, far] = [graph.node('Div', [graph.times(y, 2), plus(2)]), graph.node('Log', [plus(1)])];
  const logarithm = graph.node('Where', [graph.node('Greater', [y, graph.scalar(SMALL)]), far, near]);
  return graph.node('Add', [graph.node('Relu', [x]), logarithm]);
}

/**
 * Inverts the identity plus what lies below the diagonal of `matrix`. Each step joins pairs of inverted blocks on the
 * diagonal. A series in the matrix's powers would be shorter, but its terms overflow where keys repeat.
 */
function inverted(graph: OnnxGraph, matrix: string): string {
  const square = (name: string): string => graph.input(name, 'float32', ['tokens', 'tokens']);
  const corners = (level: number): string => graph.node('Mul', [matrix, square(`corners${level}`)]);
  let inverse = graph.node('Sub', [square('identity'), corners(0)]);
  for (let level = 1; level < DOUBLINGS; level++) {
    const joining = graph.node('MatMul', [graph.node('MatMul', [inverse, corners(level)]), inverse]);
    inverse = graph.node('Sub', [inverse, joining]);
  }
  return inverse;
}

/** Takes the operation's two weights, and then its inputs. */
export function recur(
  graph: OnnxGraph,
  signature: Signature,
  [logRates, stepBiases, query, key, value, step, strength]: string[],
  { heads, keyHeads, keyWidth, valueWidth }: Recurrence,
): string {
  const group = heads / keyHeads;
  const op = (operator: string, ...inputs: string[]): string => graph.node(operator, inputs);
  const byHead = (name: string, members: number, width: number): string =>
    graph.node('Transpose', [graph.reshape(name, -1, keyHeads, members, width)], { perm: [1, 2, 0, 3] });
  const flipped = (name: string): string => graph.node('Transpose', [name], { perm: [0, 1, 3, 2] });
  const joined = (parts: string[], axis: number): string => graph.node('Concat', parts, { axis });
  /** Into the columns of the cache's two parts, and those of the pass. */
  const split = (name: string): string[] => graph.split(name, 3, graph.input('thirds', 'int64', [3]));
  const seen = graph.once('seen', () => op('Relu', op('Add', maskIn(graph, Infinity), graph.scalar(1))));
  const seenInPass = graph.once('seen in pass', () => split(seen)[2]!);

  /** Sums `terms` from the root to each token. Gives each token's sum less each column's. */
  function since(terms: string): string {
    const sums = cachedIn(graph, signature, [keyHeads, group, 1]);
    const before = graph.node('Gather', [joined(sums.parts, 2), graph.indices('anchors', 'tokens')], { axis: 2 });
    const own = op('Add', before, op('MatMul', seenInPass, terms));
    return op('Sub', own, graph.reshape(joined(sums.with(own), 2), 0, 0, 1, -1));
  }

  // The sums of the decays' logarithms grow large, and their differences must stay fine. So each is kept in two parts.
  const clipped = (name: string): string => op('Clip', name, graph.scalar(FORGOTTEN), graph.scalar(0));
  const [rates, times] = [op('Neg', op('Exp', logRates!)), softplus(graph, op('Add', step!, stepBiases!))];
  const logDecays = byHead(clipped(op('Mul', times, rates)), group, 1);
  const rounded = op('Floor', op('Add', graph.times(logDecays, COARSE_STEPS), graph.scalar(0.5)));
  const coarse = graph.times(rounded, 1 / COARSE_STEPS);
  const decays = op('Mul', op('Exp', clipped(op('Add', since(coarse), since(op('Sub', logDecays, coarse))))), seen);

  const [queries, keys] = [byHead(query!, 1, keyWidth), byHead(key!, 1, keyWidth)];
  const allKeys = cachedIn(graph, signature, [keyHeads, 1, keyWidth]).with(keys).map(flipped);
  const updates = cachedIn(graph, signature, [keyHeads, group, valueWidth]);
  /** Gives what the vectors read from the cached tokens, and their weights for the pass's own. */
  function read(vectors: string): [fromCache: string, weights: string] {
    const products = allKeys.map((part) => op('MatMul', vectors, part));
    const weights = split(op('Mul', joined(products, -1), decays));
    return [op('Add', ...updates.parts.map((part, index) => op('MatMul', weights[index]!, part))), weights[2]!];
  }

  function byDeltaRule(values: string, strengths: string): string {
    const [recalled, overlaps] = read(keys);
    const missing = op('Mul', strengths, op('Sub', values, recalled));
    return op('MatMul', inverted(graph, op('Mul', strengths, overlaps)), missing);
  }

  const values = byHead(value!, group, valueWidth);
  const fresh = strength
    ? byDeltaRule(values, byHead(op('Sigmoid', strength), group, 1))
    : op('Mul', values, byHead(times, group, 1));
  const [fromCache, weights] = read(queries);
  updates.with(fresh);
  const result = op('Add', fromCache, op('MatMul', weights, fresh));
  return graph.reshape(graph.node('Transpose', [result], { perm: [2, 0, 1, 3] }), -1, heads * valueWidth);
}

/** A token's anchor is the column of its nearest cached ancestor. Without one it is the first column, which holds zeros. */
export function recurrenceFeeds(
  ort: OrtModule,
  { tokens, parents }: Pass,
  { ofSlot }: Columns,
): Record<string, Tensor> {
  const { length } = tokens;
  const cached = parents.length - length;
  const anchors = new Int32Array(length);
  parents.slice(cached).forEach((parent, row) => {
    anchors[row] = parent >= cached ? anchors[parent - cached]! : (ofSlot[parent] ?? 0);
  });
  function square(isSet: (row: number, column: number) => boolean): Tensor {
    const values = new Float32Array(length ** 2).map((_, at) => Number(isSet(Math.floor(at / length), at % length)));
    return new ort.Tensor('float32', values, [length, length]);
  }
  // The lower left quarter of each block of 2, 4, 8 and so on that lies on the diagonal.
  const corners = range(DOUBLINGS).map((level) => [
    `corners${level}`,
    square((row, column) => row > column && (row ^ column) >> level === 1),
  ]);
  return {
    anchors: new ort.Tensor('int32', anchors),
    identity: square((row, column) => row === column),
    ...Object.fromEntries(corners),
  };
}
