/** Rows of floats in the kernels' memory. */
import { blocksIn } from '../weights/quantization';
import { BLOCK, FLOAT_TILE_BYTES, INTEGER_TILE_BYTES, Kernel, TILE_ROWS } from './kernels/protocol';
import type { Machine } from './machine';

/** The bytes from one row to the next. */
export const strideOf = (width: number): number => 4 * BLOCK * blocksIn(width);
export const tilesIn = (rows: number): number => Math.ceil(rows / TILE_ROWS);

export function writeRows({ heap }: Machine, values: Float32Array, width: number, address: number): void {
  const [rows, step] = [values.length / width, strideOf(width) / 4];
  const target = heap.floats(address, rows * step);
  if (step === width) return target.set(values);
  target.fill(0);
  for (let row = 0; row < rows; row++) target.set(values.subarray(row * width, (row + 1) * width), row * step);
}

export function readRows({ heap }: Machine, address: number, rows: number, width: number): Float32Array<ArrayBuffer> {
  if (strideOf(width) === 4 * width) return heap.floats(address, rows * width).slice();
  const values = new Float32Array(rows * width);
  for (let row = 0; row < rows; row++) values.set(heap.floats(address + row * strideOf(width), width), row * width);
  return values;
}

/** A product's input is packed first: as integers for rounded weights, and else as floats. */
export const packedRowBytes = (width: number, isRounded: boolean): number =>
  (blocksIn(width) * (isRounded ? INTEGER_TILE_BYTES : FLOAT_TILE_BYTES)) / TILE_ROWS;

export function pack(machine: Machine, x: number, rows: number, width: number, isRounded: boolean, to: number): void {
  machine.run(isRounded ? Kernel.PackIntegers : Kernel.PackFloats, tilesIn(rows), x, blocksIn(width), to);
}
