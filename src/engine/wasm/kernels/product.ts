import { eightBitPanel, floatPanel, fourBitPanel } from './panels';
import {
  BLOCK,
  FLOAT_TILE_BYTES,
  INTEGER_TILE_BYTES,
  PART_COLUMNS,
  PART_TILES,
  TILE_COLUMNS,
  TILE_ROWS,
} from './protocol';
import { addFloatTile, addIntegerTile } from './tiles';
import { splat } from './vectors';

/** The packed input times a matrix's transpose, plus a bias unless that is 0. With 32 bits, `codes` are floats. */
// prettier-ignore
export function multiply(
  part: u32, panel: u32,
  packed: u32, tiles: u32, blocks: u32,
  bits: u32, codes: u32, scales: u32, zeros: u32, columnParts: u32, bias: u32,
  out: u32, stride: u32,
): void {
  const firstTile = (part / columnParts) * PART_TILES;
  const endTile = min(tiles, firstTile + PART_TILES);
  const firstColumn = (part % columnParts) * PART_COLUMNS;
  for (let column = firstColumn; column < firstColumn + PART_COLUMNS; column += TILE_COLUMNS) {
    if (bits === 32) floatPanel(codes, column, blocks, panel);
    else if (bits === 8) eightBitPanel(codes, scales, column, blocks, panel);
    else fourBitPanel(codes, scales, zeros, column, blocks, panel);

    const left = bias ? v128.load(bias + column * 4) : splat(0);
    const right = bias ? v128.load(bias + column * 4, 16) : splat(0);
    for (let row = firstTile * TILE_ROWS; row < endTile * TILE_ROWS; row++) {
      v128.store(out + row * stride + column * 4, left);
      v128.store(out + row * stride + column * 4, right, 16);
    }
    for (let tile = firstTile; tile < endTile; tile++) {
      const sums = out + tile * TILE_ROWS * stride + column * 4;
      if (bits === 32) addFloatTile(packed + tile * blocks * FLOAT_TILE_BYTES, panel, blocks * BLOCK, sums, stride);
      else addIntegerTile(packed + tile * blocks * INTEGER_TILE_BYTES, panel, blocks, sums, stride);
    }
  }
}
