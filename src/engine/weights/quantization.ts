/**
 * Round-to-nearest quantization in blocks of 32 along each row, laid out as onnxruntime's MatMulNBits takes it.
 * wasm/kernels/quantization.ts computes it for both backends.
 */
import type { Weight } from '../../models/architectures/operations';
import type { Precision } from '../../requests/engine';
import { BLOCK } from '../wasm/kernels/protocol';

export interface MatrixShape {
  rows: number;
  columns: number;
  /** Undefined for float32. */
  bits: 4 | 8 | undefined;
}

export interface Quantized {
  columns: number;
  /** [row][block][code], the low four bits first. A short last block is padded. */
  codes: Uint8Array;
  /** [row][block] */
  scales: Float32Array;
  /** [row][block], two to a byte. Only four-bit blocks have zero points; at eight bits, zero is code 128. */
  zeros?: Uint8Array;
}

/** At q4 the embedding and the head keep eight bits, because quantization hurts them the most. */
export function bitsFor(precision: Precision, role: Weight['role']): MatrixShape['bits'] {
  if (precision === 'f32' || !role) return undefined;
  return precision === 'q4' && role === 'layer' ? 4 : 8;
}

export const blocksIn = (columns: number): number => Math.ceil(columns / BLOCK);

/** What one row takes in each part of a matrix. Floats count as codes of 32 bits. */
export function rowBytesOf({ columns, bits }: MatrixShape): Record<'codes' | 'scales' | 'zeros', number> {
  const blocks = blocksIn(columns);
  return {
    codes: (blocks * BLOCK * (bits ?? 32)) / 8,
    scales: bits ? 4 * blocks : 0,
    zeros: bits === 4 ? Math.ceil(blocks / 2) : 0,
  };
}

const nibble = (bytes: Uint8Array, index: number): number => (bytes[index >> 1]! >> ((index & 1) * 4)) & 15;

export function dequantizeRow({ columns, codes, scales, zeros }: Quantized, row: number, target: Float32Array): void {
  const blocks = blocksIn(columns);
  for (let column = 0; column < columns; column++) {
    const [block, code] = [Math.floor(column / BLOCK), row * blocks * BLOCK + column];
    const steps = zeros
      ? nibble(codes, code) - nibble(zeros, row * 2 * Math.ceil(blocks / 2) + block)
      : codes[code]! - 128;
    target[column] = steps * scales[row * blocks + block]!;
  }
}
