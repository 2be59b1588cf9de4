/** A checkpoint's weights into the kernels' memory. */
import { readValues, type MatrixLayout } from '../weights/layout';
import { notFinite, type Weights } from '../../models/weights/weights';
import type { Machine } from './machine';
import { Matrix } from './matrix';

export async function readMatrix(machine: Machine, layout: MatrixLayout, weights: Weights): Promise<Matrix> {
  const { tensor, firstRow, rows, isTransposed } = layout;
  const stored = isTransposed ? undefined : weights.stored?.(tensor);
  if (!stored) {
    const values = await readValues(layout, weights);
    return new Matrix(machine, layout).fill(values);
  }
  const bytes = await stored.read(firstRow, firstRow + rows);
  const matrix = new Matrix(machine, layout);
  if (matrix.fillStored(stored.dtype, bytes)) return matrix;
  matrix.free();
  throw notFinite(stored.name);
}

/** Equal keys mean equal matrices. One that an adapter or a merge changed has none. */
export function keyOf(layout: MatrixLayout, weights: Weights): string | undefined {
  const key = weights.stored?.(layout.tensor)?.key;
  return key && JSON.stringify([key, layout]);
}
