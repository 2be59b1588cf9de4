/** A pass as the scoring graph's inputs, and the graph's summary as log-probabilities. */
import type { Tensor } from 'onnxruntime-web';
import { sum } from '../../numbers';
import type { Pass } from '../packing';
import type { OrtModule } from '../runtime';
import { copyRow } from './matrix';
import { VOCABULARY_SLICE, type Signature } from './onnx-net';

/** Some models' attention scores pass 1e5, so a milder mask would leak between packed sequences. */
const BLOCKED = -1e30;

/** The cache starts with a slot that no token sees, so that no tensor is ever empty. */
export const SPARE_SLOTS = 1;

function maskOf({ cached, parents }: Pass): Float32Array {
  const slots = SPARE_SLOTS + cached + parents.length;
  const mask = new Float32Array(parents.length * slots).fill(BLOCKED);
  parents.forEach((parent, row) => {
    const start = row * slots;
    if (parent < cached) mask.fill(0, start + SPARE_SLOTS, start + SPARE_SLOTS + parent + 1);
    else mask.copyWithin(start, (parent - cached) * slots, (parent - cached + 1) * slots);
    mask[start + SPARE_SLOTS + cached + row] = 0;
  });
  return mask;
}

function embed({ embedding, width }: Signature, tokens: readonly number[]): Float32Array {
  const vectors = new Float32Array(tokens.length * width);
  tokens.forEach((token, row) => {
    const slice = embedding[Math.floor(token / VOCABULARY_SLICE)]!;
    copyRow(slice, token % VOCABULARY_SLICE, vectors.subarray(row * width, (row + 1) * width));
  });
  return vectors;
}

/** The head runs once for each token that predicts something: its place among those, by its row in the pass. */
function scoredRows({ predictions }: Pass): Map<number, number> {
  return new Map([...new Set(predictions.map(({ row }) => row))].map((row, place) => [row, place]));
}

export function feedsFor(ort: OrtModule, signature: Signature, pass: Pass): Record<string, Tensor> {
  const tokens = pass.tokens.length;
  const floats = (values: Float32Array): Tensor => new ort.Tensor('float32', values, [tokens, values.length / tokens]);
  const indices = (values: number[]): Tensor =>
    new ort.Tensor('int32', Int32Array.from(values.length > 0 ? values : [0]));
  const rows = scoredRows(pass);

  const feeds: Record<string, Tensor> = {
    embedded: floats(embed(signature, pass.tokens)),
    mask: floats(maskOf(pass)),
    kept: indices([0, ...pass.kept.map((slot) => SPARE_SLOTS + slot)]),
    rows: indices([...rows.keys()]),
  };
  signature.ropes.forEach(({ frequencies }, index) => {
    const angles = new Float32Array(
      pass.positions.flatMap((position) => Array.from(frequencies, (rate) => position * rate)),
    );
    feeds[`cos${index}`] = floats(angles.map(Math.cos));
    feeds[`sin${index}`] = floats(angles.map(Math.sin));
    feeds.order ??= new ort.Tensor('int64', BigInt64Array.from(pass.tokens.keys(), BigInt), [1, tokens]);
  });
  signature.headSlices.forEach((width, slice) => {
    // Only the slice that holds a token is read for it, so the others may pick anything.
    const picks = pass.predictions.map(
      ({ row, token }) => rows.get(row)! * width + ((token % VOCABULARY_SLICE) % width),
    );
    feeds[`picks${slice}`] = indices(picks);
  });
  return feeds;
}

/** One for each prediction of the pass. The slices are joined in double precision. */
export function logProbsFrom(summary: Float32Array, { headSlices }: Signature, pass: Pass): number[] {
  const rows = scoredRows(pass);
  const stride = 2 * rows.size + pass.predictions.length;
  const logTotals = Array.from(rows.values(), (place) => {
    const ofSlices = headSlices.map((_, slice) => {
      const at = slice * stride + place;
      return summary[at]! - Math.log(summary[at + rows.size]!);
    });
    const highest = Math.max(...ofSlices);
    return highest + Math.log(sum(ofSlices.map((logTotal) => Math.exp(logTotal - highest))));
  });
  return pass.predictions.map(({ row, token }, index) => {
    const logit = summary[Math.floor(token / VOCABULARY_SLICE) * stride + 2 * rows.size + index]!;
    return logit - logTotals[rows.get(row)!]!;
  });
}
