/** The graph's one result: for each slice of the head, a few numbers about the rows that predict something. */
import { range, sum } from '../../common/numbers';
import { notANumber } from '../faults';
import type { Pass, PassOutput } from '../backend';
import type { Matrix } from './matrix';
import type { OnnxGraph } from './onnx';
import { locate, type Signature } from './signature';

/**
 * Logits never leave the device. Each slice gives its highest logit and that token's share of the slice, for each
 * row; then the logits that were picked; and then its likeliest token, for each row that chooses one.
 * After the slices come the hidden states that were asked for.
 * LogSoftmax has no WebGPU kernel, and ReduceLogSumExp overflows.
 */
export function summarise(
  graph: OnnxGraph,
  { slices }: Signature,
  states: string,
  head: readonly Matrix[],
  cap: number | undefined,
): string {
  const gather = (name: string, indices: string): string => graph.node('Gather', [name, graph.indices(indices)]);
  const highest = (name: string): string => graph.node('ReduceMax', [name, graph.integers(1)], { keepdims: 0 });
  const rows = gather(states, 'rows');
  // WebGPU cannot cast ArgMax's integers, so they are looked up.
  const asFloats = graph.constant('float32', [slices[0]!], Float32Array.from(range(slices[0]!)));

  const parts = head.flatMap((matrix, slice) => {
    const logits = graph.capped(matrix.times(rows), cap);
    const best = graph.node('ArgMax', [gather(logits, 'choosing')], { axis: 1, keepdims: 0 });
    return [
      highest(logits),
      highest(graph.node('Softmax', [logits], { axis: -1 })),
      gather(graph.reshape(logits, -1), `picks${slice}`),
      graph.node('Gather', [asFloats, best]),
    ];
  });
  return graph.output('summary', 'Concat', [graph.concat(parts), graph.reshape(gather(states, 'states'), -1)], {
    axis: 0,
  });
}

/** The head runs only on the rows that predict something. This maps each such row to its place among them. */
export function headRows({ predictions, choosing }: Pass): Map<number, number> {
  const rows = new Set([...predictions.map(({ row }) => row), ...choosing]);
  return new Map([...rows].map((row, place) => [row, place]));
}

export function readSummary(summary: Float32Array, signature: Signature, pass: Pass): PassOutput {
  const rows = headRows(pass);
  let end = 0;
  // The graph is never fed an empty list, so it answers for at least one entry.
  const take = (length: number): Float32Array => summary.subarray(end, (end += Math.max(1, length)));
  const slices = signature.slices.map(() => ({
    highest: take(rows.size),
    shareOfHighest: take(rows.size),
    picked: take(pass.predictions.length),
    best: take(pass.choosing.length),
  }));

  // The slices are joined in double precision.
  const logTotals = Array.from(rows.values(), (place) => {
    const ofSlices = slices.map(({ highest, shareOfHighest }) => highest[place]! - Math.log(shareOfHighest[place]!));
    const top = Math.max(...ofSlices);
    return top + Math.log(sum(ofSlices.map((logTotal) => Math.exp(logTotal - top))));
  });
  const logProbs = pass.predictions.map(
    ({ row, token }, index) => slices[locate(signature, token)[0]]!.picked[index]! - logTotals[rows.get(row)!]!,
  );
  if (![...logTotals, ...logProbs].every(Number.isFinite)) throw notANumber('a likelihood');

  const chosen = pass.choosing.map((row, index) => {
    const tops = slices.map(({ highest }) => highest[rows.get(row)!]!);
    const slice = tops.indexOf(Math.max(...tops));
    return slice * signature.slices[0]! + slices[slice]!.best[index]!;
  });
  return { logProbs, chosen, states: summary.subarray(end) };
}
