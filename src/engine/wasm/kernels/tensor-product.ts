/** The product of training. It reads its left factor where it lies, and both factors by their steps, so either may be transposed. */
import { TILE_COLUMNS, TILE_ROWS } from './protocol';
import { multiplyAdd, splat, storeTransposed } from './vectors';

const PANEL_STEP: u32 = TILE_COLUMNS * 4;

/** The panels that this thread's scratch memory holds. Its next part mostly needs the same ones. */
let packedJob: f64 = -1;
let packedColumn: u32 = 0;

/** Lays out four of a panel's columns. Those beyond the first `count` are zeros. */
function packColumns(from: u32, count: i32, columnStep: u32, depth: u32, depthStep: u32, to: u32): void {
  const end = to + depth * PANEL_STEP;
  // prettier-ignore
  if (count <= 0) for (; to < end; to += PANEL_STEP) v128.store(to, splat(0));
  else if (count >= 4 && columnStep === 4) for (; to < end; to += PANEL_STEP, from += depthStep) v128.store(to, v128.load(from));
  else if (count >= 4) for (; to + 4 * PANEL_STEP <= end; to += 4 * PANEL_STEP, from += 16) {
    const third = from + 2 * columnStep;
    storeTransposed(to, PANEL_STEP, v128.load(from), v128.load(from + columnStep), v128.load(third), v128.load(third + columnStep));
  }
  for (; to < end; to += PANEL_STEP, from += depthStep) {
    v128.store(to, splat(0));
    for (let own = 0; own < min(4, count); own++) store<f32>(to + own * 4, load<f32>(from + own * columnStep));
  }
}

function storeRow(to: u32, addend: u32, at: u32, left: v128, right: v128): void {
  v128.store(to + at, addend ? f32x4.add(left, v128.load(addend + at)) : left);
  v128.store(to + at, addend ? f32x4.add(right, v128.load(addend + at, 16)) : right, 16);
}

/** As in tiles.ts, but each of the four rows has an address of its own. */
// prettier-ignore
function multiplyTile(
  row0: u32, row1: u32, row2: u32, row3: u32, step: u32, panel: u32, end: u32, addend: u32, to: u32, stride: u32,
): void {
  let left0 = splat(0), right0 = left0, left1 = left0, right1 = left0, left2 = left0, right2 = left0, left3 = left0, right3 = left0;
  do {
    const left = v128.load(panel);
    const right = v128.load(panel, 16);
    let input = v128.load32_splat(row0);
    left0 = multiplyAdd(input, left, left0);
    right0 = multiplyAdd(input, right, right0);
    input = v128.load32_splat(row1);
    left1 = multiplyAdd(input, left, left1);
    right1 = multiplyAdd(input, right, right1);
    input = v128.load32_splat(row2);
    left2 = multiplyAdd(input, left, left2);
    right2 = multiplyAdd(input, right, right2);
    input = v128.load32_splat(row3);
    left3 = multiplyAdd(input, left, left3);
    right3 = multiplyAdd(input, right, right3);
    row0 += step;
    row1 += step;
    row2 += step;
    row3 += step;
    panel += PANEL_STEP;
  } while (panel < end);
  storeRow(to, addend, 0, left0, right0);
  storeRow(to, addend, stride, left1, right1);
  storeRow(to, addend, 2 * stride, left2, right2);
  storeRow(to, addend, 3 * stride, left3, right3);
}

/**
 * Writes a·b, plus the floats at `addend` unless that is 0. They may be those at `out`. A part is a block of the
 * result, and `job` is a number that no other product has. The scratch memory holds one tile's sums, and then panels.
 */
// prettier-ignore
export function multiplyTensors(
  part: u32, sums: u32, job: f64, partRows: u32, partColumns: u32, rows: u32, columns: u32, depth: u32,
  a: u32, rowStep: u32, aStep: u32, b: u32, columnStep: u32, bStep: u32, addend: u32, out: u32,
): void {
  const rowParts = (rows + partRows - 1) / partRows;
  const firstRow = (part % rowParts) * partRows;
  const firstColumn = (part / rowParts) * partColumns;
  const endColumn = min(columns, firstColumn + partColumns);
  const panels = sums + TILE_ROWS * PANEL_STEP;
  const panelBytes = depth * PANEL_STEP;
  if (job !== packedJob || firstColumn !== packedColumn) {
    for (let column = firstColumn, to = panels; column < endColumn; column += TILE_COLUMNS, to += panelBytes) {
      packColumns(b + column * columnStep, columns - column, columnStep, depth, bStep, to);
      packColumns(b + (column + 4) * columnStep, columns - column - 4, columnStep, depth, bStep, to + 16);
    }
    packedJob = job;
    packedColumn = firstColumn;
  }
  for (let row = firstRow; row < min(rows, firstRow + partRows); row += TILE_ROWS) {
    const height = min<u32>(TILE_ROWS, rows - row);
    const row0 = a + row * rowStep;
    const row1 = height > 1 ? row0 + rowStep : row0;
    const row2 = height > 2 ? row1 + rowStep : row0;
    const row3 = height > 3 ? row2 + rowStep : row0;
    for (let column = firstColumn, panel = panels; column < endColumn; column += TILE_COLUMNS, panel += panelBytes) {
      const at = (row * columns + column) * 4;
      const width = min<u32>(TILE_COLUMNS, columns - column);
      if (height === TILE_ROWS && width === TILE_COLUMNS) {
        multiplyTile(row0, row1, row2, row3, aStep, panel, panel + panelBytes, addend ? addend + at : 0, out + at, columns * 4);
        continue;
      }
      multiplyTile(row0, row1, row2, row3, aStep, panel, panel + panelBytes, 0, sums, PANEL_STEP);
      for (let own: u32 = 0; own < height; own++) {
        for (let from = sums + own * PANEL_STEP, to = at + own * columns * 4, end = to + width * 4; to < end; to += 4, from += 4) {
          store<f32>(out + to, addend ? load<f32>(from) + load<f32>(addend + to) : load<f32>(from));
        }
      }
    }
  }
}
