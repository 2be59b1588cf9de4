/** A product's input, laid out tile by tile in the order that the product reads it. */
import { BLOCK, FLOAT_TILE_BYTES, INTEGER_TILE_BYTES, TILE_ROWS } from './protocol';
import { multiplyAdd, ROUNDER, splat, storeTransposed } from './vectors';

const LARGEST_INTEGER: f32 = 32767;

export function packFloats(tile: u32, x: u32, blocks: u32, packed: u32): void {
  const stride = blocks * BLOCK * 4;
  let to = packed + tile * blocks * FLOAT_TILE_BYTES;
  for (let at = x + tile * TILE_ROWS * stride, end = at + stride; at < end; at += 16, to += 64) {
    const second = at + 2 * stride;
    storeTransposed(to, 16, v128.load(at), v128.load(at + stride), v128.load(second), v128.load(second + stride));
  }
}

/** Returns the largest magnitude in every lane. They are compared as integers, so that a NaN is the largest and is not lost. */
function largestSize(block: u32): v128 {
  let most = splat(0);
  for (let at = block; at < block + BLOCK * 4; at += 16) most = i32x4.max_s(most, f32x4.abs(v128.load(at)));
  most = i32x4.max_s(most, v128.shuffle<i32>(most, most, 2, 3, 0, 1));
  return i32x4.max_s(most, v128.shuffle<i32>(most, most, 1, 0, 3, 2));
}

/** Stores the block's scale, and returns its inverse. */
function scaleOf(block: u32, to: u32): v128 {
  const largest = largestSize(block);
  v128.store32_lane(to, f32x4.div(largest, splat(LARGEST_INTEGER)), 0);
  return f32x4.div(splat(LARGEST_INTEGER), f32x4.pmax(largest, splat(1e-30)));
}

function eightIntegers(at: u32, inverse: v128): v128 {
  const rounder = splat(ROUNDER);
  return i16x8.narrow_i32x4_s(
    i32x4.sub(multiplyAdd(v128.load(at), inverse, rounder), rounder),
    i32x4.sub(multiplyAdd(v128.load(at, 16), inverse, rounder), rounder),
  );
}

/** Quantizes to 16 bits. Scales are per token and block, so a score does not depend on the other requests in its batch. */
export function packIntegers(tile: u32, x: u32, blocks: u32, packed: u32): void {
  const stride = blocks * BLOCK * 4;
  let to = packed + tile * blocks * INTEGER_TILE_BYTES;
  for (let at = x + tile * TILE_ROWS * stride, end = at + stride; at < end;) {
    const inverse0 = scaleOf(at, to);
    const inverse1 = scaleOf(at + stride, to + 4);
    const inverse2 = scaleOf(at + 2 * stride, to + 8);
    const inverse3 = scaleOf(at + 3 * stride, to + 12);
    to += 16;
    for (const last = at + BLOCK * 4; at < last; at += 32, to += 64) {
      storeTransposed(
        to,
        16,
        eightIntegers(at, inverse0),
        eightIntegers(at + stride, inverse1),
        eightIntegers(at + 2 * stride, inverse2),
        eightIntegers(at + 3 * stride, inverse3),
      );
    }
  }
}
