/** Weights as the graph takes them: by name, a run of rows at a time, as float32. */
import type { Bytes } from '../../data/files';
import { InputError } from '../../errors';
import type { Stored } from './formula';
import { BYTES_PER_VALUE, valuesIn } from './safetensors';
import { allFinite, widen } from './widen';

/** The caller owns the values that it gets. A vector's rows are its single values. */
export type Weights = (name: string, firstRow: number, endRow: number) => Promise<Float32Array<ArrayBuffer>>;

/** Reads from one of a checkpoint's files, which an engine knows by its position among them. */
export type ReadFile<File = number> = (file: File, start: number, end: number) => Promise<Bytes>;

export const columnsOf = (shape: readonly number[]): number => valuesIn(shape.slice(1));

export async function readRows<File>(
  { name, file, dtype, shape, start }: Stored<File>,
  read: ReadFile<File>,
  firstRow = 0,
  endRow = shape[0]!,
): Promise<Float32Array<ArrayBuffer>> {
  const rowBytes = columnsOf(shape) * BYTES_PER_VALUE[dtype]!;
  const values = widen(dtype, await read(file, start + firstRow * rowBytes, start + endRow * rowBytes));
  // Rounding would turn a NaN into a plausible number.
  if (allFinite(values)) return values;
  throw new InputError(`the tensor ${name} holds NaN or infinity, so training diverged. Use an earlier checkpoint.`);
}
