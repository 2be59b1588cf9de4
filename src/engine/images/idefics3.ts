/** Cuts an image into the tiles that the vision tower takes, as transformers' Idefics3 and SmolVLM processors do. */
import { range } from '../../common/numbers';
import type { Processor } from '../../models/processor';
import type { Tiles } from '../vision/tiles';
import { cropped, type Picture } from './picture';
import { resized } from './resample';

const LONGEST_SIDE = 4096;

type Sides = [width: number, height: number];

/** Scales the sides so that the longer one has this length. `round` adjusts the shorter one. */
function withLongerSide([width, height]: Sides, longer: number, round: (side: number) => number): Sides {
  const ratio = width / height;
  return width >= height ? [longer, round(Math.trunc(longer / ratio))] : [round(Math.trunc(longer * ratio)), longer];
}

function firstSides({ width, height }: Picture, longer: number): Sides {
  const even = withLongerSide([width, height], longer, (side) => Math.max(1, side + (side % 2)));
  return longer > LONGEST_SIDE ? withLongerSide(even, LONGEST_SIDE, (side) => Math.max(1, side)) : even;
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

/** The tiles come row after row. The last one is the whole image, scaled down. */
export function tilesOf(original: Picture, processor: Processor, isSplit: boolean): Tiles {
  const { firstSize, tileSize: size, resampling } = processor;
  let picture = firstSize ? resized(original, ...firstSides(original, firstSize), resampling) : original;
  let [rows, columns] = [0, 0];
  if (isSplit) {
    const whole = (side: number): number => Math.max(1, Math.ceil(side / size)) * size;
    const { width, height } = picture;
    picture = resized(picture, ...withLongerSide([width, height], whole(Math.max(width, height)), whole), resampling);
    if (Math.max(picture.width, picture.height) > size) [rows, columns] = [picture.height / size, picture.width / size];
  }
  const tiles = range(rows * columns).map((tile) =>
    cropped(picture, (tile % columns) * size, Math.floor(tile / columns) * size, size, size),
  );
  tiles.push(resized(picture, size, size, resampling));
  return { rows, columns, tile: (index) => normalised(tiles[index]!, processor) };
}
