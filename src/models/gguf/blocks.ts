/** ggml's tensor types. A row is cut into blocks, and each block holds small integer codes with the scales that restore them. */
import type { Bytes } from '../../data/files';
import { widen } from '../weights/widen';

/**
 * Where a block keeps a code, or some of its bits. Codes are stored in groups of `run` bytes: the first `run` codes are
 * their lowest bits, the next `run` codes are the bits above those, and so on until the bytes are full.
 */
type Field = [start: number, bits: number, run: number];

interface Block {
  byte(offset: number): number;
  half(offset: number): number;
}

/** A value is its code's level times its group's scale, less its group's minimum. */
interface Coding {
  groupLength: number;
  low: Field;
  high?: Field;
  level(code: number): number;
  scale(block: Block, group: number): number;
  minimum?(block: Block, group: number): number;
}

interface BlockType {
  values: number;
  bytes: number;
  /** A plain float has none. */
  coding?: Coding;
}

function placeOf([start, bits, run]: Field, index: number): [offset: number, shift: number] {
  const bit = Math.floor(index / run) * bits;
  return [start + (bit >> 3) * run + (index % run), bit & 7];
}

function codeAt({ byte }: Block, field: Field, index: number): number {
  const [offset, shift] = placeOf(field, index);
  return (byte(offset) >> shift) & ((1 << field[1]) - 1);
}

/** A group's scale of six bits, whose lower four and upper two are stored apart. */
const splitScale = (block: Block, low: Field, high: Field, group: number): number =>
  (codeAt(block, low, group) | (codeAt(block, high, group) << 4)) - 32;

/** Q4_K and Q5_K pack eight scales and eight minimums of six bits into twelve bytes. */
const sixBits = ({ byte }: Block, start: number, shift: number, group: number): number =>
  group < 4 ? byte(start + group) & 63 : ((byte(8 + group) >> shift) & 15) | ((byte(start + group - 4) >> 6) << 4);

const signed = (code: number): number => (code << 24) >> 24;
const centredOn =
  (zero: number) =>
  (code: number): number =>
    code - zero;
/** The sixteen levels of the IQ4 types lie closer together near zero. */
const uneven = (code: number): number =>
  [-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113][code] ?? 0;

/** The fields that hold 32 values under one scale, and those that also have an offset. */
const ONE_SCALE: Pick<Coding, 'groupLength' | 'scale'> = { groupLength: 32, scale: (block) => block.half(0) };
const WITH_OFFSET: Omit<Coding, 'low'> = { ...ONE_SCALE, level: centredOn(0), minimum: (block) => -block.half(2) };
const SIX_BIT_GROUPS: Omit<Coding, 'low'> = {
  groupLength: 32,
  level: centredOn(0),
  scale: (block, group) => block.half(0) * sixBits(block, 4, 0, group),
  minimum: (block, group) => block.half(2) * sixBits(block, 8, 4, group),
};

const small = (bytes: number, coding: Coding): BlockType => ({ values: 32, bytes, coding });
const large = (bytes: number, coding: Coding): BlockType => ({ values: 256, bytes, coding });

export const BLOCK_TYPES: Readonly<Record<string, BlockType>> = {
  F32: { values: 1, bytes: 4 },
  F16: { values: 1, bytes: 2 },
  BF16: { values: 1, bytes: 2 },
  Q8_0: small(34, { ...ONE_SCALE, low: [2, 8, 32], level: signed }),
  Q5_1: small(24, { ...WITH_OFFSET, low: [8, 4, 16], high: [4, 1, 1] }),
  Q5_0: small(22, { ...ONE_SCALE, low: [6, 4, 16], high: [2, 1, 1], level: centredOn(16) }),
  Q4_1: small(20, { ...WITH_OFFSET, low: [4, 4, 16] }),
  Q4_0: small(18, { ...ONE_SCALE, low: [2, 4, 16], level: centredOn(8) }),
  Q6_K: large(210, {
    groupLength: 16,
    low: [0, 4, 64],
    high: [128, 2, 32],
    level: centredOn(32),
    scale: (block, group) => block.half(208) * signed(block.byte(192 + group)),
  }),
  Q5_K: large(176, { ...SIX_BIT_GROUPS, low: [48, 4, 32], high: [16, 1, 32] }),
  Q4_K: large(144, { ...SIX_BIT_GROUPS, low: [16, 4, 32] }),
  Q3_K: large(110, {
    groupLength: 16,
    low: [32, 2, 32],
    high: [0, 1, 32],
    level: centredOn(4),
    scale: (block, group) => block.half(108) * splitScale(block, [96, 4, 8], [104, 2, 4], group),
  }),
  Q2_K: large(84, {
    groupLength: 16,
    low: [16, 2, 32],
    level: centredOn(0),
    scale: (block, group) => block.half(80) * (block.byte(group) & 15),
    minimum: (block, group) => block.half(82) * (block.byte(group) >> 4),
  }),
  IQ4_NL: small(18, { ...ONE_SCALE, low: [2, 4, 16], level: uneven }),
  IQ4_XS: large(136, {
    groupLength: 32,
    low: [8, 4, 16],
    level: uneven,
    scale: (block, group) => block.half(0) * splitScale(block, [4, 4, 1], [2, 2, 1], group),
  }),
};

export const bytesFor = (type: string, values: number): number =>
  (values / BLOCK_TYPES[type]!.values) * BLOCK_TYPES[type]!.bytes;

let halves: Float32Array | undefined;

export function dequantize(type: string, bytes: Bytes): Float32Array<ArrayBuffer> {
  const { values: length, bytes: size, coding } = BLOCK_TYPES[type]!;
  if (!coding) return widen(type, bytes);
  const table = (halves ??= widen('F16', new Uint8Array(Uint16Array.from({ length: 2 ** 16 }, (_, i) => i).buffer)));
  // The places and the levels are looked up, since the loop below runs once for every weight.
  const { groupLength, low, high = [0, 0, length] } = coding;
  const places = (field: Field, part: 0 | 1): Uint8Array =>
    Uint8Array.from({ length }, (_, index) => placeOf(field, index)[part]);
  const [lowAt, lowShift, highAt, highShift] = [places(low, 0), places(low, 1), places(high, 0), places(high, 1)];
  const [lowBits, lowMask, highMask] = [low[1], (1 << low[1]) - 1, (1 << high[1]) - 1];
  const levels = Float64Array.from({ length: 256 }, (_, code) => coding.level(code));

  let blockStart = 0;
  const block: Block = {
    byte: (offset) => bytes[blockStart + offset]!,
    half: (offset) => table[bytes[blockStart + offset]! | (bytes[blockStart + offset + 1]! << 8)]!,
  };
  const values = new Float32Array((bytes.length / size) * length);
  for (let start = 0, filled = 0; start < bytes.length; start += size) {
    blockStart = start;
    for (let group = 0, index = 0; index < length; group++) {
      const scale = coding.scale(block, group);
      const minimum = coding.minimum?.(block, group) ?? 0;
      for (const end = index + groupLength; index < end; index++) {
        const lower = (bytes[start + lowAt[index]!]! >> lowShift[index]!) & lowMask;
        const upper = (bytes[start + highAt[index]!]! >> highShift[index]!) & highMask;
        values[filled++] = scale * levels[lower | (upper << lowBits)]! - minimum;
      }
    }
  }
  return values;
}
