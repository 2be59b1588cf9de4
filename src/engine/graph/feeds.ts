/** A pass as the graph's inputs. */
import type { Tensor } from 'onnxruntime-web';
import { FIRST_VECTOR } from '../loaded';
import type { Pass } from '../packing';
import type { OrtModule } from '../runtime';
import type { Columns } from './cache';
import { copyRow } from './matrix';
import { VOCABULARY_SLICE, type Signature } from './onnx-net';
import { headRows } from './summary';

/** Some models' attention scores pass 1e5, so a milder mask would leak between packed sequences. */
const BLOCKED = -1e30;

/** Each token sees itself and its ancestors, `window` tokens in all. */
function maskOf({ tokens, parents }: Pass, { count, ofSlot }: Columns, window: number): Float32Array {
  const mask = new Float32Array(tokens.length * count).fill(BLOCKED);
  tokens.forEach((_, row) => {
    let slot = parents.length - tokens.length + row;
    for (let seen = 0; slot >= 0 && seen < window; seen++, slot = parents[slot]!) mask[row * count + ofSlot[slot]!] = 0;
  });
  return mask;
}

function embed(
  { embedding, width }: Signature,
  tokens: readonly number[],
  given: readonly Float32Array[],
): Float32Array {
  const vectors = new Float32Array(tokens.length * width);
  tokens.forEach((token, row) => {
    const target = vectors.subarray(row * width, (row + 1) * width);
    if (token >= FIRST_VECTOR) target.set(given[token - FIRST_VECTOR]!);
    else copyRow(embedding[Math.floor(token / VOCABULARY_SLICE)]!, token % VOCABULARY_SLICE, target);
  });
  return vectors;
}

export function feedsFor(
  ort: OrtModule,
  signature: Signature,
  pass: Pass,
  columns: Columns,
  vectors: readonly Float32Array[],
): Record<string, Tensor> {
  const tokens = pass.tokens.length;
  const floats = (values: Float32Array): Tensor => new ort.Tensor('float32', values, [tokens, values.length / tokens]);
  const indices = (values: number[]): Tensor =>
    new ort.Tensor('int32', Int32Array.from(values.length > 0 ? values : [0]));
  const rows = headRows(pass);

  const feeds: Record<string, Tensor> = {
    embedded: floats(embed(signature, pass.tokens, vectors)),
    rows: indices([...rows.keys()]),
    choosing: indices(pass.choosing.map((row) => rows.get(row)!)),
    states: indices(pass.wantsStates ? [...pass.tokens.keys()] : []),
    ...(signature.learnsPositions && { positions: indices(pass.positions) }),
  };
  signature.windows.forEach((window, index) => (feeds[`mask${index}`] = floats(maskOf(pass, columns, window))));
  signature.ropes.forEach(({ frequencies, amplitude }, index) => {
    const angles = new Float32Array(
      pass.positions.flatMap((position) => Array.from(frequencies, (rate) => position * rate)),
    );
    feeds[`cos${index}`] = floats(angles.map((angle) => amplitude * Math.cos(angle)));
    feeds[`sin${index}`] = floats(angles.map((angle) => amplitude * Math.sin(angle)));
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
