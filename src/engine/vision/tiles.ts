/** An image is cut into square tiles. This lays them out for the tower, and marks their place in a prompt. */
import { range } from '../../common/numbers';
import type { Vision } from '../../models/architectures/net';
import { ItemFault } from '../faults';

const IMAGE = '<image>';
const BORDER = '<fake_token_around_image>';

/** Both are 0 for an image that is not split. The whole image always follows as one more tile. */
export interface Grid {
  rows: number;
  columns: number;
}

/** `tile` gives one tile's values. */
export type Tiles = Grid & { tile(index: number): Float32Array };

export const tileCount = ({ rows, columns }: Grid): number => rows * columns + 1;

/** Puts in a placeholder for each of the image's tokens, as transformers' Idefics3 and SmolVLM processors do. */
export function imagePrompt(context: string, { rows, columns }: Grid, tokensPerTile: number): string {
  const tile = (name: string): string => `${BORDER}<${name}>${IMAGE.repeat(tokensPerTile)}`;
  const lines = range(rows).map((row) => range(columns).map((column) => tile(`row_${row + 1}_col_${column + 1}`)));
  const parts = rows > 0 ? `${lines.map((line) => line.join('')).join('\n')}\n\n` : '';

  const around = context.split(IMAGE);
  if (around.length > 2) {
    throw new ItemFault(`its prompt holds ${IMAGE} more than once, for one image. Remove ${IMAGE} from the question.`);
  }
  return (around.length === 2 ? around : ['', context]).join(parts + tile('global-img') + BORDER);
}

/** Turns a tile (channels first) into a row for each patch, in the order of a convolution's weights. */
export function patchesOf(tile: Float32Array, { tileSize, patchSize }: Vision): Float32Array {
  const side = Math.floor(tileSize / patchSize);
  const patches = new Float32Array(3 * (side * patchSize) ** 2);
  let at = 0;
  for (let patch = 0; patch < side * side; patch++) {
    const corner = (Math.floor(patch / side) * tileSize + (patch % side)) * patchSize;
    for (let channel = 0; channel < 3; channel++) {
      for (let y = 0; y < patchSize; y++) {
        const start = corner + (channel * tileSize + y) * tileSize;
        for (let x = 0; x < patchSize; x++) patches[at++] = tile[start + x]!;
      }
    }
  }
  return patches;
}
