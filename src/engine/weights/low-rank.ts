/** The arithmetic of LoRA and DoRA, on a run of whole rows. */
import { groupBy } from '../../common/groups';
import { range, sum } from '../../common/numbers';
import { once } from '../../data/files';
import type { LowRank } from '../../models/weights/formula';
import { BYTES_PER_VALUE, valuesIn } from '../../models/weights/safetensors';
import { readRows, type ReadFile } from '../../models/weights/weights';
import { loneMachine } from '../wasm/machine';
import { productOf } from '../wasm/matrix';
import { transposed } from './matrices';
import { lengthOf, productsOf, type Values, type Vector } from './vectors';

/** Where terms cancel, a sum below this share of their sizes is only their rounding. */
const CANCELLED = 1e-13;

/** The update is `left` times the transpose of `right`. */
export interface Factors {
  rank: number;
  /** [row][rank], already scaled. */
  left: Float32Array;
  /** [column][rank] */
  right: Float32Array;
}

interface OuterProduct {
  scale: number;
  column: Float32Array;
  row: Float32Array;
}

/** Reads each file's factors in one piece, because in a tab a read takes longer than the work on a small tensor. */
export function readingAhead<File>(read: ReadFile<File>, updates: readonly LowRank<File>[]): ReadFile<File> {
  const factors = updates.flatMap(({ of: [, left, right] }) => [left, right]);
  const spans = new Map(
    Array.from(
      groupBy(factors, ({ file }) => file),
      ([file, own]) => {
        const first = Math.min(...own.map(({ start }) => start));
        const last = Math.max(
          ...own.map(({ start, shape, dtype }) => start + valuesIn(shape) * BYTES_PER_VALUE[dtype]!),
        );
        return [file, { first, bytes: once(() => read(file, first, last)) }];
      },
    ),
  );
  return async (file, start, end) => {
    const { first, bytes } = spans.get(file)!;
    return (await bytes()).slice(start - first, end - first);
  };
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

/**
 * The sum of squares of the updates' sum, from their factors alone. An update is a sum of outer products, and the inner
 * product of two of those is the product of their columns' and of their rows'.
 */
export async function squaresOf<File>(updates: readonly LowRank<File>[], read: ReadFile<File>): Promise<number> {
  const outerProductsIn = async ({ of: [, b, a], scale, isTransposed }: LowRank<File>): Promise<OuterProduct[]> => {
    const rank = a.shape[0]!;
    const [first, second] = await Promise.all([readRows(b, read), readRows(a, read)]);
    const factors = [transposed(first, rank, b.shape[0]!), second];
    if (isTransposed) factors.reverse();
    return range(rank).map((index) => {
      const [column, row] = factors.map((all) =>
        all.subarray((index * all.length) / rank, ((index + 1) * all.length) / rank),
      );
      return { scale, column: column!, row: row! };
    });
  };
  const all = (await Promise.all(updates.map(outerProductsIn))).flat();
  if (all.length === 0) return 0;
  const [columns, rows] = [productsOf(all.map(({ column }) => column)), productsOf(all.map(({ row }) => row))];
  const terms = columns.flatMap((products, i) =>
    products.map((product, j) => (i === j ? 1 : 2) * all[i]!.scale * all[j]!.scale * product * rows[i]![j]!),
  );
  return sum(terms) > CANCELLED * sum(terms.map(Math.abs)) ? sum(terms) : 0;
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
