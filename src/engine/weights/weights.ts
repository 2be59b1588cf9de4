/** Weights as the graph takes them: by name, a run of rows at a time, as float32. */
import type { Bytes } from '../../data/files';
import { InputError } from '../../errors';
import { BYTES_PER_VALUE, valuesIn, type TensorEntry } from './safetensors';
import { allFinite, widen } from './widen';

/** The caller owns the values that it gets. A vector's rows are its single values. */
export type Weights = (name: string, firstRow: number, endRow: number) => Promise<Float32Array<ArrayBuffer>>;

/** Reads from one of a checkpoint's files, given by its position among them. */
export type ReadFile = (file: number, start: number, end: number) => Promise<Bytes>;

export type TensorIndex = Map<string, TensorEntry & { file: number }>;

export function storedWeights(tensors: TensorIndex, read: ReadFile): Weights {
  return async (name, firstRow, endRow) => {
    const { file, dtype, shape, start } = tensors.get(name)!;
    const rowBytes = valuesIn(shape.slice(1)) * BYTES_PER_VALUE[dtype]!;
    const values = widen(dtype, await read(file, start + firstRow * rowBytes, start + endRow * rowBytes));
    // Rounding would turn a NaN into a plausible number.
    if (allFinite(values)) return values;
    throw new InputError(`the tensor ${name} holds NaN or infinity, so training diverged. Use an earlier checkpoint.`);
  };
}
