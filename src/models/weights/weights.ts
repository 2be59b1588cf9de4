/** Weights as a backend reads them: by name, a run of rows at a time, as float32. */
import type { Bytes } from '../../data/files';
import { InputError } from '../../common/errors';
import type { Stored } from './formula';
import { BYTES_PER_VALUE, valuesIn } from './safetensors';
import { allFinite, widen } from './widen';

/** A tensor that is used as the checkpoint stores it. */
export interface StoredTensor {
  name: string;
  dtype: string;
  read(firstRow: number, endRow: number): Promise<Bytes>;
}

/** The values last only for the call. `row` counts from the first that was asked for. */
export type TakeRows = (values: Float32Array, row: number) => void;

export interface Weights {
  /** The caller owns the values that it gets. A vector's rows are its single values. */
  (name: string, firstRow: number, endRow: number): Promise<Float32Array<ArrayBuffer>>;
  /** Gives the rows a few at a time, which saves the memory for all of them. */
  stream?(name: string, firstRow: number, endRow: number, take: TakeRows): Promise<void>;
  stored?(name: string): StoredTensor | undefined;
  /** This is the same for all stages that compute the tensor alike from the same files. */
  keyOf?(name: string): number;
}

/** Reads from one of a checkpoint's files, which an engine knows by its position among them. */
export type ReadFile<File = number> = (file: File, start: number, end: number) => Promise<Bytes>;

export const columnsOf = (shape: readonly number[]): number => valuesIn(shape.slice(1));

/** Weights are checked as they are read, because quantization would turn a NaN into a plausible number. */
export const notFinite = (name: string): InputError =>
  new InputError(`the tensor ${name} holds NaN or infinity, so training diverged. Use an earlier checkpoint.`);

export function readBytes<File>(
  { file, dtype, shape, start }: Stored<File>,
  read: ReadFile<File>,
  firstRow: number,
  endRow: number,
): Promise<Bytes> {
  const rowBytes = columnsOf(shape) * BYTES_PER_VALUE[dtype]!;
  return read(file, start + firstRow * rowBytes, start + endRow * rowBytes);
}

export async function readRows<File>(
  tensor: Stored<File>,
  read: ReadFile<File>,
  firstRow = 0,
  endRow = tensor.shape[0]!,
): Promise<Float32Array<ArrayBuffer>> {
  const values = widen(tensor.dtype, await readBytes(tensor, read, firstRow, endRow));
  if (allFinite(values)) return values;
  throw notFinite(tensor.name);
}
