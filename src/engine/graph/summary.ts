/** Reads the graph's one result: for each slice of the head, a few numbers about the rows that predict something. */
import { sum } from '../../numbers';
import type { Outcome } from '../loaded';
import type { Pass } from '../packing';
import { VOCABULARY_SLICE } from './onnx-net';

/** The head runs once for each token that predicts something: its place among those, by its row in the pass. */
export function headRows({ predictions, choosing }: Pass): Map<number, number> {
  const rows = new Set([...predictions.map(({ row }) => row), ...choosing]);
  return new Map([...rows].map((row, place) => [row, place]));
}

export function readSummary(summary: Float32Array, sliceCount: number, pass: Pass): Outcome {
  const rows = headRows(pass);
  let end = 0;
  // The graph is never fed an empty list, so it answers for at least one entry.
  const take = (length: number): Float32Array => summary.subarray(end, (end += Math.max(1, length)));
  const slices = Array.from({ length: sliceCount }, () => ({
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
    ({ row, token }, index) =>
      slices[Math.floor(token / VOCABULARY_SLICE)]!.picked[index]! - logTotals[rows.get(row)!]!,
  );
  if (![...logTotals, ...logProbs].every(Number.isFinite))
    throw new Error('the model gave a likelihood that is not a number');

  const chosen = pass.choosing.map((row, index) => {
    const tops = slices.map(({ highest }) => highest[rows.get(row)!]!);
    const slice = tops.indexOf(Math.max(...tops));
    return slice * VOCABULARY_SLICE + slices[slice]!.best[index]!;
  });
  return { logProbs, chosen, states: summary.subarray(end) };
}
