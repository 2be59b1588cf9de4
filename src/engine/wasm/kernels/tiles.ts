/**
 * A product's innermost loops, where nearly all time is spent: four rows of eight sums, each row two vectors.
 * Every sum takes its terms in one fixed order, so no result depends on the tile or the thread that it fell to.
 */
import { BLOCK, INTEGER_PANEL_BYTES, TILE_COLUMNS } from './protocol';
import { multiplyAdd, splat } from './vectors';

function addToRow(row: u32, left: v128, right: v128): void {
  v128.store(row, f32x4.add(v128.load(row), left));
  v128.store(row, f32x4.add(v128.load(row, 16), right), 16);
}

/** Each sum gets `depth` terms. */
export function addFloatTile(inputs: u32, panel: u32, depth: u32, sums: u32, stride: u32): void {
  // prettier-ignore
  let left0 = splat(0), right0 = left0, left1 = left0, right1 = left0, left2 = left0, right2 = left0, left3 = left0, right3 = left0;
  const end = panel + depth * TILE_COLUMNS * 4;
  do {
    const left = v128.load(panel);
    const right = v128.load(panel, 16);
    let input = v128.load32_splat(inputs);
    left0 = multiplyAdd(input, left, left0);
    right0 = multiplyAdd(input, right, right0);
    input = v128.load32_splat(inputs, 4);
    left1 = multiplyAdd(input, left, left1);
    right1 = multiplyAdd(input, right, right1);
    input = v128.load32_splat(inputs, 8);
    left2 = multiplyAdd(input, left, left2);
    right2 = multiplyAdd(input, right, right2);
    input = v128.load32_splat(inputs, 12);
    left3 = multiplyAdd(input, left, left3);
    right3 = multiplyAdd(input, right, right3);
    inputs += 16;
    panel += 32;
  } while (panel < end);
  addToRow(sums, left0, right0);
  addToRow(sums + stride, left1, right1);
  addToRow(sums + 2 * stride, left2, right2);
  addToRow(sums + 3 * stride, left3, right3);
}

function addPairs(a: v128, b: v128, sum: v128): v128 {
  return i32x4.add(i32x4.dot_i16x8_s(a, b), sum);
}

function addScaled(sums: u32, integers: v128, weightScales: u32, inputScale: v128): void {
  const scales = f32x4.mul(v128.load(weightScales), inputScale);
  v128.store(sums, multiplyAdd(f32x4.convert_i32x4_s(integers), scales, v128.load(sums)));
}

function addScaledRow(row: u32, left: v128, right: v128, weightScales: u32, inputScale: v128): void {
  addScaled(row, left, weightScales, inputScale);
  addScaled(row + 16, right, weightScales + 16, inputScale);
}

/** One instruction multiplies eight pairs of 16-bit integers, and only four of floats. A block's sums are exact. */
export function addIntegerTile(inputs: u32, panel: u32, blocks: u32, sums: u32, stride: u32): void {
  const end = panel + blocks * INTEGER_PANEL_BYTES;
  do {
    // prettier-ignore
    let left0 = splat(0), right0 = left0, left1 = left0, right1 = left0, left2 = left0, right2 = left0, left3 = left0, right3 = left0;
    const inputScales = inputs;
    const weightScales = panel;
    inputs += 16;
    panel += 32;
    const last = panel + TILE_COLUMNS * BLOCK * 2;
    do {
      const left = v128.load(panel);
      const right = v128.load(panel, 16);
      let input = v128.load32_splat(inputs);
      left0 = addPairs(input, left, left0);
      right0 = addPairs(input, right, right0);
      input = v128.load32_splat(inputs, 4);
      left1 = addPairs(input, left, left1);
      right1 = addPairs(input, right, right1);
      input = v128.load32_splat(inputs, 8);
      left2 = addPairs(input, left, left2);
      right2 = addPairs(input, right, right2);
      input = v128.load32_splat(inputs, 12);
      left3 = addPairs(input, left, left3);
      right3 = addPairs(input, right, right3);
      inputs += 16;
      panel += 32;
    } while (panel < last);
    addScaledRow(sums, left0, right0, weightScales, v128.load32_splat(inputScales));
    addScaledRow(sums + stride, left1, right1, weightScales, v128.load32_splat(inputScales, 4));
    addScaledRow(sums + 2 * stride, left2, right2, weightScales, v128.load32_splat(inputScales, 8));
    addScaledRow(sums + 3 * stride, left3, right3, weightScales, v128.load32_splat(inputScales, 12));
  } while (panel < end);
}
