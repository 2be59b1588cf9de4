import { packFloats } from './inputs';
import { BLOCK, FLOAT_TILE_BYTES, TILE_COLUMNS, TILE_ROWS } from './protocol';
import { addFloatTile } from './tiles';
import { splat, storeTransposed } from './vectors';

/**
 * Adds (x·down)·up to a tile of rows. Both factors are stored as panels, and `rank` and `columns` are padded to whole ones.
 * The scratch memory holds the packed input, and then x·down as rows and packed.
 */
// prettier-ignore
export function addAdapter(
  tile: u32, scratch: u32, x: u32, blocks: u32, rank: u32, down: u32, up: u32, columns: u32, out: u32, stride: u32,
): void {
  const depth = blocks * BLOCK;
  const rowBytes = rank * 4;
  const hidden = scratch + blocks * FLOAT_TILE_BYTES;
  const packed = hidden + TILE_ROWS * rowBytes;
  packFloats(0, x + tile * TILE_ROWS * depth * 4, blocks, scratch);
  for (let at = hidden; at < packed; at += 16) v128.store(at, splat(0));
  for (let column: u32 = 0; column < rank; column += TILE_COLUMNS) {
    addFloatTile(scratch, down + column * depth * 4, depth, hidden + column * 4, rowBytes);
  }
  for (let at = hidden, to = packed; at < hidden + rowBytes; at += 16, to += 64) {
    const second = at + 2 * rowBytes;
    storeTransposed(to, 16, v128.load(at), v128.load(at + rowBytes), v128.load(second), v128.load(second + rowBytes));
  }
  const sums = out + tile * TILE_ROWS * stride;
  for (let column: u32 = 0; column < columns; column += TILE_COLUMNS) {
    addFloatTile(packed, up + column * rowBytes, rank, sums + column * 4, stride);
  }
}
