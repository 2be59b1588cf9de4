/** A panel is eight rows of a weight matrix, side by side. It is laid out once, and then serves every tile. */
import { BLOCK, INTEGER_PANEL_BYTES, TILE_COLUMNS } from './protocol';
import { eightNibbles, zeroOf } from './quantization';
import { storeTransposed } from './vectors';

const STEP: u32 = TILE_COLUMNS * 4;

export function floatPanel(values: u32, firstRow: u32, blocks: u32, panel: u32): void {
  const stride = blocks * BLOCK * 4;
  for (let half: u32 = 0; half < 2; half++) {
    let to = panel + half * 16;
    for (let at = values + (firstRow + 4 * half) * stride, end = at + stride; at < end; at += 16, to += 4 * STEP) {
      const second = at + 2 * stride;
      storeTransposed(to, STEP, v128.load(at), v128.load(at + stride), v128.load(second), v128.load(second + stride));
    }
  }
}

function copyScales(scales: u32, firstRow: u32, blocks: u32, panel: u32): void {
  let from = scales + firstRow * blocks * 4;
  for (let row: u32 = 0; row < <u32>TILE_COLUMNS; row++) {
    for (let block: u32 = 0; block < blocks; block++, from += 4) {
      store<f32>(panel + block * INTEGER_PANEL_BYTES + row * 4, load<f32>(from));
    }
  }
}

export function eightBitPanel(codes: u32, scales: u32, firstRow: u32, blocks: u32, panel: u32): void {
  const stride = blocks * BLOCK;
  const zero = i16x8.splat(128);
  for (let half: u32 = 0; half < 2; half++) {
    let to = panel + half * 16;
    for (let at = codes + (firstRow + 4 * half) * stride, end = at + stride; at < end;) {
      to += STEP;
      for (const last = at + BLOCK; at < last; at += 8, to += 4 * STEP) {
        storeTransposed(
          to,
          STEP,
          i16x8.sub(v128.load8x8_u(at), zero),
          i16x8.sub(v128.load8x8_u(at + stride), zero),
          i16x8.sub(v128.load8x8_u(at + 2 * stride), zero),
          i16x8.sub(v128.load8x8_u(at + 3 * stride), zero),
        );
      }
    }
  }
  copyScales(scales, firstRow, blocks, panel);
}

export function fourBitPanel(codes: u32, scales: u32, zeros: u32, firstRow: u32, blocks: u32, panel: u32): void {
  const stride = (blocks * BLOCK) / 2;
  for (let half: u32 = 0; half < 2; half++) {
    const row = firstRow + 4 * half;
    let to = panel + half * 16;
    for (let block: u32 = 0, at = codes + row * stride; block < blocks; block++) {
      const zero0 = i16x8.splat(zeroOf(zeros, row, block, blocks));
      const zero1 = i16x8.splat(zeroOf(zeros, row + 1, block, blocks));
      const zero2 = i16x8.splat(zeroOf(zeros, row + 2, block, blocks));
      const zero3 = i16x8.splat(zeroOf(zeros, row + 3, block, blocks));
      to += STEP;
      for (const last = at + BLOCK / 2; at < last; at += 4, to += 4 * STEP) {
        storeTransposed(
          to,
          STEP,
          eightNibbles(at, zero0),
          eightNibbles(at + stride, zero1),
          eightNibbles(at + 2 * stride, zero2),
          eightNibbles(at + 3 * stride, zero3),
        );
      }
    }
  }
  copyScales(scales, firstRow, blocks, panel);
}
