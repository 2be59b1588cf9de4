/** Cuts an image as its processor says, lays the tiles out for the tower, and marks their place in a prompt. */
import { InputError } from '../../common/errors';
import type { Canvas, Grid, ImageProcessor, Processor } from '../../models/processors/processor';
import { ItemFault } from '../faults';
import { MOST_PIXELS } from '../images/decode';
import { cropped, type Picture } from '../images/picture';
import { resized } from '../images/resample';

/** `tile` gives one tile's values. */
export type Tiles = Grid & { tile(index: number): Float32Array };

interface Pixels extends Picture, Canvas<Pixels> {}

function canvasOf(picture: Picture): Pixels {
  function made(width: number, height: number, make: () => Picture): Pixels {
    if (width * height <= MOST_PIXELS) return canvasOf(make());
    throw new InputError(`the model's processor would stretch the image to ${width} by ${height} pixels. Crop it.`);
  }
  return {
    ...picture,
    resized: (width, height, resampling) => made(width, height, () => resized(picture, width, height, resampling)),
    cropped: (left, top, width, height, fill) =>
      made(width, height, () => cropped(picture, left, top, width, height, fill)),
  };
}

/** The result has all red values first, then green, then blue. */
function normalised({ data }: Picture, { scale, means, deviations }: Processor): Float32Array {
  const [values, pixels] = [new Float32Array(data.length), data.length / 3];
  for (let at = 0; at < data.length; at++) {
    const channel = at % 3;
    values[channel * pixels + (at - channel) / 3] = (data[at]! * scale - means[channel]!) / deviations[channel]!;
  }
  return values;
}

/** Turns a tile (channels first) into a row for each patch, in the order of a convolution's weights. */
export function patchesOf(tile: Float32Array, width: number, grid: Grid, processor: ImageProcessor): Float32Array {
  const [{ side, frames }, places, pixels] = [processor.patch, processor.patchesOf(grid), tile.length / 3];
  const patches = new Float32Array(places.length * 3 * frames * side ** 2);
  let at = 0;
  for (const [row, column] of places) {
    for (let plane = 0; plane < 3 * frames; plane++) {
      const corner = Math.floor(plane / frames) * pixels + (row * width + column) * side;
      for (let y = 0; y < side; y++) {
        for (let x = 0; x < side; x++) patches[at++] = tile[corner + y * width + x]!;
      }
    }
  }
  return patches;
}

export function tilesOf(picture: Picture, processor: ImageProcessor, settings: Processor, isSplit: boolean): Tiles {
  const { tiles, ...grid } = processor.cut(canvasOf(picture), settings, isSplit);
  return { ...grid, tile: (at) => patchesOf(normalised(tiles[at]!, settings), tiles[at]!.width, grid, processor) };
}

/** Puts in a placeholder for each of the image's tokens. */
export function imagePrompt(context: string, grid: Grid, processor: ImageProcessor): string {
  const { mark, opening } = processor;
  const around = (context.includes(mark) ? context : opening + context).split(mark);
  if (around.length === 2) return around.join(processor.placeholder(grid));
  throw new ItemFault(`its prompt holds ${mark} more than once, for one image. Remove ${mark} from the question.`);
}
