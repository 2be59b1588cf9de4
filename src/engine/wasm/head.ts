/** Turns the last hidden states into log-probabilities and greedy choices, one slice of the vocabulary at a time. */
import type { Pass, PassOutput } from '../backend';
import { notANumber } from '../faults';
import { VOCABULARY_SLICE } from '../weights/matrices';
import { Kernel, TILE_ROWS } from './kernels/protocol';
import type { Machine } from './machine';
import { strideOf, tilesIn, type Matrix } from './matrix';

/** For each row the kernel gives the highest logit, and the sum of exp(logit - highest) in four parts. */
const SUMMARY_FLOATS = 5;

/** `packed` holds the hidden states of these `rows` of the pass. */
export function predict(
  machine: Machine,
  slices: readonly Matrix[],
  cap: number,
  packed: number,
  { predictions, choosing }: Pass,
  rows: readonly number[],
): Omit<PassOutput, 'states'> {
  const placeOf = new Map(rows.map((row, place) => [row, place]));
  const soFar = rows.map(() => ({ highest: -Infinity, total: 0 }));
  const picked = predictions.map(() => NaN);
  const chosen = choosing.map(() => 0);

  slices.forEach((matrix, slice) => {
    const [firstToken, stride] = [slice * VOCABULARY_SLICE, strideOf(matrix.rows)];
    const logitBytes = tilesIn(rows.length) * TILE_ROWS * stride;
    const logits = machine.staging.reserve(logitBytes + rows.length * SUMMARY_FLOATS * 4);
    matrix.multiply(packed, rows.length, logits);
    machine.run(Kernel.Summarise, rows.length, logits, stride, matrix.rows, cap, logits + logitBytes);
    const summaries = machine.heap.floats(logits + logitBytes, rows.length * SUMMARY_FLOATS);
    const logitsAt = (place: number): Float32Array => machine.heap.floats(logits + place * stride, matrix.rows);

    predictions.forEach(({ row, token }, index) => {
      if (Math.floor(token / VOCABULARY_SLICE) !== slice) return;
      picked[index] = logitsAt(placeOf.get(row)!)[token - firstToken]!;
    });
    choosing.forEach((row, index) => {
      const place = placeOf.get(row)!;
      const highest = summaries[place * SUMMARY_FLOATS]!;
      if (highest > soFar[place]!.highest) chosen[index] = firstToken + logitsAt(place).indexOf(highest);
    });
    soFar.forEach((row, place) => {
      const at = place * SUMMARY_FLOATS;
      const own = summaries[at + 1]! + summaries[at + 2]! + summaries[at + 3]! + summaries[at + 4]!;
      const highest = Math.max(row.highest, summaries[at]!);
      row.total = row.total * Math.exp(row.highest - highest) + own * Math.exp(summaries[at]! - highest);
      row.highest = highest;
    });
  });

  const logTotals = soFar.map(({ highest, total }) => highest + Math.log(total));
  const logProbs = predictions.map(({ row }, index) => picked[index]! - logTotals[placeOf.get(row)!]!);
  if (![...logTotals, ...logProbs].every(Number.isFinite)) throw notANumber('a likelihood');
  return { logProbs, chosen };
}
