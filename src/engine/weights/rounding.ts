/**
 * Round-to-nearest in blocks of 32 along each row, laid out as onnxruntime's MatMulNBits takes it.
 * tools/rounding.py is the same in PyTorch.
 */
import type { Precision } from '../../requests/engine';

export const BLOCK = 32;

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

/** The value of largest size becomes code 0, so that the whole range is used. */
function roundTo8(values: Float32Array, start: number, end: number, codes: Uint8Array, at: number): number {
  let [low, high] = [0, 0];
  for (let i = start; i < end; i++) {
    const value = values[i]!;
    if (value < low) low = value;
    if (value > high) high = value;
  }
  const scale = Math.fround((high > -low ? high : low) / -128);
  const inverse = scale === 0 ? 0 : 1 / scale;
  for (let i = start; i < end; i++) {
    const code = (values[i]! * inverse + 128.5) | 0;
    codes[at + i - start] = code - (code >> 8);
  }
  return scale;
}

/** Sixteen even steps from the block's lowest value to its highest, one of which is zero. */
function roundTo4(values: Float32Array, start: number, end: number, codes: Uint8Array, at: number): [number, number] {
  let [low, high] = [0, 0];
  for (let i = start; i < end; i++) {
    const value = values[i]!;
    if (value < low) low = value;
    if (value > high) high = value;
  }
  const scale = Math.fround((high - low) / 15);
  const inverse = scale === 0 ? 0 : 1 / scale;
  const zero = Math.floor(0.5 - low * inverse);
  for (let i = start; i < end; i++) {
    const code = Math.max(0, Math.min(15, Math.floor(values[i]! * inverse + 0.5) + zero));
    codes[at + ((i - start) >> 1)]! |= code << (((i - start) & 1) * 4);
  }
  return [scale, zero];
}

export function round(values: Float32Array, columns: number, bits: Bits): Rounded {
  const [rows, blocks, blockBytes] = [values.length / columns, blocksIn(columns), (BLOCK * bits) / 8];
  const codes = new Uint8Array(rows * blocks * blockBytes);
  const scales = new Float32Array(rows * blocks);
  const zeros = bits === 4 ? new Uint8Array(rows * zeroBytesIn(columns)) : undefined;
  for (let row = 0, index = 0; row < rows; row++) {
    for (let block = 0; block < blocks; block++, index++) {
      const start = row * columns + block * BLOCK;
      const end = Math.min(start + BLOCK, (row + 1) * columns);
      if (zeros) {
        const [scale, zero] = roundTo4(values, start, end, codes, index * blockBytes);
        scales[index] = scale;
        zeros[row * zeroBytesIn(columns) + (block >> 1)]! |= zero << ((block & 1) * 4);
      } else {
        scales[index] = roundTo8(values, start, end, codes, index * blockBytes);
      }
    }
  }
  return { bits, columns, codes, scales, zeros };
}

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
