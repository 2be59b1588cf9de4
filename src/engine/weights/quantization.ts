/**
 * Round-to-nearest in blocks of 32 along each row, laid out as onnxruntime's MatMulNBits takes it.
 * cpu/kernels/rounding.ts does it, and tools/rounding.py is the same in PyTorch.
 */
import type { Precision } from '../../requests/engine';
import { BLOCK } from '../wasm/kernels/protocol';

export { BLOCK };

export type Bits = 4 | 8;

export interface Rounded {
  bits: Bits;
  columns: number;
  /** [row][block][code], the low four bits first. A short last block is padded. */
  codes: Uint8Array;
  /** [row][block] */
  scales: Float32Array;
  /** [row][block], two to a byte. Only four-bit blocks have them; at eight bits zero is code 128. */
  zeros?: Uint8Array;
}

/** At q4 the embedding and the head keep eight bits, since they lose the most by rounding. */
export function bitsFor(precision: Precision, role: 'layer' | 'vocabulary'): Bits | undefined {
  if (precision === 'f32') return undefined;
  return precision === 'q4' && role === 'layer' ? 4 : 8;
}

export const blocksIn = (columns: number): number => Math.ceil(columns / BLOCK);
export const zeroBytesIn = (columns: number): number => Math.ceil(blocksIn(columns) / 2);

const nibble = (bytes: Uint8Array, index: number): number => (bytes[index >> 1]! >> ((index & 1) * 4)) & 15;

/** Fills `target` with whole rows of rounded values, from `firstRow` on. */
export function expand({ columns, codes, scales, zeros }: Rounded, firstRow: number, target: Float32Array): void {
  const blocks = blocksIn(columns);
  for (let row = firstRow, at = 0; at < target.length; row++) {
    for (let block = 0; block < blocks; block++) {
      const index = row * blocks + block;
      const scale = scales[index]!;
      const first = index * BLOCK;
      const end = first + Math.min(BLOCK, columns - block * BLOCK);
      if (zeros) {
        const zero = nibble(zeros, row * zeroBytesIn(columns) * 2 + block);
        for (let code = first; code < end; code++) target[at++] = (nibble(codes, code) - zero) * scale;
      } else {
        for (let code = first; code < end; code++) target[at++] = (codes[code]! - 128) * scale;
      }
    }
  }
}
