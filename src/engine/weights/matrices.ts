/** How a backend reads a model's weights: each as one or more matrices, which it quantizes as they arrive. */
import { range } from '../../common/numbers';
import type { Weight } from '../../models/architectures/operations';
import { columnsOf, type Weights } from '../../models/weights/weights';
import type { Precision } from '../../requests/engine';
import { bitsFor, type MatrixShape } from './quantization';

/** The head runs over this many tokens of the vocabulary at a time, which bounds every buffer that holds logits. */
export const VOCABULARY_SLICE = 4096;
/** Only a few matrices are ever held unquantized: the next ones are read while one is quantized. */
const READS_AT_ONCE = 3;

/** A run of one weight's rows, as outputs by inputs. A transposed weight is never sliced. */
export interface Slice extends MatrixShape, Pick<Weight, 'name' | 'isTransposed' | 'offset'> {
  firstRow: number;
  /** It is rounded to its bits, and then held as float32. */
  isDequantized?: boolean;
}

/** Only the embedding and the head have more than one. */
export function slicesOf(weight: Weight, precision: Precision, vocabularySlice = VOCABULARY_SLICE): Slice[] {
  const { name, shape, role, offset } = weight;
  // A vector is read as a column, and used as a row.
  const isTransposed = weight.isTransposed || shape.length === 1;
  const [rows, columns] = isTransposed ? [columnsOf(shape), shape[0]!] : [shape[0]!, columnsOf(shape)];
  const size = role === 'vocabulary' ? vocabularySlice : rows;
  const shared = { name, columns, bits: bitsFor(precision, role), isTransposed, offset };
  return range(Math.ceil(rows / size)).map((index) => {
    return { ...shared, firstRow: index * size, rows: Math.min(size, rows - index * size) };
  });
}

/** The result has these `rows` and `columns`. */
export function transposed(stored: Float32Array, rows: number, columns: number): Float32Array {
  const values = new Float32Array(stored.length);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) values[row * columns + column] = stored[column * rows + row]!;
  }
  return values;
}

export async function readFloats(slice: Slice, weights: Weights): Promise<Float32Array> {
  const { name, firstRow, rows, columns, isTransposed, offset } = slice;
  const values = isTransposed
    ? transposed(await weights(name, 0, columns), rows, columns)
    : await weights(name, firstRow, firstRow + rows);
  return offset ? values.map((value) => value + offset) : values;
}

/** Reads one weight and puts it in its place. */
export type Load = () => Promise<unknown>;

export async function loadAll(loads: readonly Load[], onShare?: (share: number) => void): Promise<void> {
  const waiting = loads.toReversed();
  let done = 0;
  const readers = range(READS_AT_ONCE).map(async () => {
    for (let load = waiting.pop(); load; load = waiting.pop()) {
      await load();
      onShare?.(++done / loads.length);
    }
  });
  // After a failure the other readers are stopped and awaited, so that none writes to memory that was freed.
  await Promise.all(readers).finally(() => {
    waiting.length = 0;
    return Promise.allSettled(readers);
  });
}
