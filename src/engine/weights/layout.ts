/** Which of a checkpoint's values make a weight matrix, and how they are rounded. */
import { range } from '../../common/numbers';
import type { Precision } from '../../requests/engine';
import { bitsFor, type Bits } from './quantization';
import type { Weights } from '../../models/weights/weights';

/** The head runs over so many tokens of the vocabulary at a time, which bounds every buffer that holds logits. */
export const VOCABULARY_SLICE = 4096;

export interface MatrixLayout {
  tensor: string;
  firstRow: number;
  rows: number;
  columns: number;
  bits: Bits | undefined;
  /** The checkpoint stores its columns as rows. Such a matrix is read whole. */
  isTransposed?: boolean;
}

export function layoutOf(module: string, precision: Precision, rows: number, columns: number): MatrixLayout {
  return { tensor: `${module}.weight`, firstRow: 0, rows, columns, bits: bitsFor(precision, 'layer') };
}

export function vocabularySlices(
  module: string,
  precision: Precision,
  vocabulary: number,
  width: number,
  size = VOCABULARY_SLICE,
): MatrixLayout[] {
  return range(Math.ceil(vocabulary / size)).map((slice) => {
    const firstRow = slice * size;
    const rows = Math.min(size, vocabulary - firstRow);
    return { ...layoutOf(module, precision, rows, width), firstRow, bits: bitsFor(precision, 'vocabulary') };
  });
}

/** The result has these `rows` and `columns`. */
export function transposed(stored: Float32Array, rows: number, columns: number): Float32Array<ArrayBuffer> {
  const values = new Float32Array(stored.length);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) values[row * columns + column] = stored[column * rows + row]!;
  }
  return values;
}

export async function readValues(layout: MatrixLayout, weights: Weights): Promise<Float32Array<ArrayBuffer>> {
  const { tensor, firstRow, rows, columns, isTransposed } = layout;
  return isTransposed
    ? transposed(await weights(tensor, 0, columns), rows, columns)
    : weights(tensor, firstRow, firstRow + rows);
}
