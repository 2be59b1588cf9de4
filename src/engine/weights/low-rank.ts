/** The arithmetic of LoRA and DoRA, on a run of whole rows. */
import type { LowRank } from '../../models/weights/formula';
import { readRows, type ReadFile } from '../../models/weights/weights';
import { loneMachine } from '../wasm/machine';
import { productOf } from '../wasm/matrix';
import { transposed } from './matrices';
import { lengthOf, type Values, type Vector } from './vectors';

/** The update is `left` times the transpose of `right`. */
export interface Factors {
  rank: number;
  /** [row][rank], already scaled. */
  left: Float32Array;
  /** [column][rank] */
  right: Float32Array;
}

export async function readFactors<File>(formula: LowRank<File>, read: ReadFile<File>): Promise<Factors> {
  const [[, b, a], { scale, isTransposed }] = [formula.of, formula];
  const rank = a.shape[0]!;
  const [first, second] = await Promise.all([readRows(b, read), readRows(a, read)]);
  const turned = transposed(second, second.length / rank, rank);
  const [left, right] = isTransposed ? [turned, first] : [first, turned];
  return { rank, left: left.map((value) => scale * value), right };
}

export function addLowRank(base: Values, firstRow: number, { rank, left, right }: Factors): Vector {
  const rows = (lengthOf(base) * rank) / right.length;
  const update = productOf(loneMachine(), left.subarray(firstRow * rank, (firstRow + rows) * rank), right, rank);
  return { terms: [base, update], weights: [1, 1] };
}

/** The factor that gives a vector with this sum of squares the `length`. A vector of zeros stays as it is. */
export const stretch = (length: number, squares: number): number => (squares > 0 ? length / Math.sqrt(squares) : 0);

export function rescaleRows(directions: Float32Array, lengths: Float32Array): Float32Array {
  const columns = directions.length / lengths.length;
  const values = new Float32Array(directions.length);
  for (let row = 0; row < lengths.length; row++) {
    const end = (row + 1) * columns;
    let squares = 0;
    for (let i = row * columns; i < end; i++) squares += directions[i]! * directions[i]!;
    const factor = stretch(lengths[row]!, squares);
    for (let i = row * columns; i < end; i++) values[i] = directions[i]! * factor;
  }
  return values;
}

export function addColumnSquares(values: Float32Array, squares: Float64Array): void {
  for (let i = 0; i < values.length;) {
    for (let column = 0; column < squares.length; column++, i++) squares[column]! += values[i]! * values[i]!;
  }
}

export function scaleColumns(directions: Float32Array, factors: readonly number[]): Float32Array {
  const values = new Float32Array(directions.length);
  for (let i = 0; i < values.length;) {
    for (let column = 0; column < factors.length; column++, i++) values[i] = directions[i]! * factors[column]!;
  }
  return values;
}
