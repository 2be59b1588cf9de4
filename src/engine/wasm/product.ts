import { TILE_ROWS } from './kernels/protocol';
import type { Machine } from './machine';
import { Matrix } from './matrix';
import { pack, packedRowBytes, readRows, strideOf, tilesIn, writeRows } from './rows';

/** `x` times the transpose of `weights`, both with so many `columns`, for a caller that holds them outside the machine. */
export function productOf(
  machine: Machine,
  x: Float32Array,
  weights: Float32Array,
  columns: number,
  bits?: Matrix['bits'],
): Float32Array {
  const [rows, width, isRounded] = [x.length / columns, weights.length / columns, bits !== undefined];
  const matrix = new Matrix(machine, { rows: width, columns, bits }).fill(weights);
  const padded = tilesIn(rows) * TILE_ROWS;
  const [inputBytes, packedBytes] = [padded * strideOf(columns), padded * packedRowBytes(columns, isRounded)];
  const input = machine.staging.reserve(inputBytes + packedBytes + padded * strideOf(width));
  const [packed, out] = [input + inputBytes, input + inputBytes + packedBytes];
  writeRows(machine, x, columns, input);
  pack(machine, input, rows, columns, isRounded, packed);
  matrix.multiply(packed, rows, out);
  matrix.free();
  return readRows(machine, out, rows, width);
}
