/** From an image to the tiles that the tower takes, as transformers' Idefics3 and SmolVLM processors cut them. */
import * as v from 'valibot';
import { range } from '../../common/numbers';
import { parseConfig, Size } from '../../models/architectures/config';
import type { Grid } from '../vision/prompt';
import { cropped, type Picture } from './picture';
import { resized, RESAMPLING, type Resampling } from './resample';

const LONGEST_SIDE = 4096;

const isOn = v.nullish(v.boolean(), true);
const edge = (usual: number): v.GenericSchema<unknown, { longest_edge: number }> =>
  v.nullish(v.object({ longest_edge: Size }), { longest_edge: usual });
const byChannel = v.nullish(v.union([v.number(), v.tuple([v.number(), v.number(), v.number()])]), 0.5);

const Settings = v.object({
  do_resize: isOn,
  size: edge(4 * 364),
  max_image_size: edge(364),
  resample: v.nullish(v.picklist(Object.values(RESAMPLING)), RESAMPLING.lanczos),
  do_rescale: isOn,
  rescale_factor: v.nullish(v.number(), 1 / 255),
  do_normalize: isOn,
  image_mean: byChannel,
  image_std: byChannel,
});

export interface Processor {
  /** The longer side that every image is first given. */
  firstSize?: number;
  tileSize: number;
  resampling: Resampling;
  scale: number;
  means: number[];
  deviations: number[];
}

export function readProcessor(json: Record<string, unknown>): Processor {
  const settings = parseConfig(Settings, json);
  const three = (value: number | number[]): number[] => (Array.isArray(value) ? value : [value, value, value]);
  return {
    firstSize: settings.do_resize ? settings.size.longest_edge : undefined,
    tileSize: settings.max_image_size.longest_edge,
    resampling: settings.resample,
    scale: settings.do_rescale ? settings.rescale_factor : 1,
    means: three(settings.do_normalize ? settings.image_mean : 0),
    deviations: three(settings.do_normalize ? settings.image_std : 1),
  };
}

type Sides = [width: number, height: number];

/** The shape with this longer side. `round` finishes the shorter one. */
function withLongerSide([width, height]: Sides, longer: number, round: (side: number) => number): Sides {
  const ratio = width / height;
  return width >= height ? [longer, round(Math.trunc(longer / ratio))] : [round(Math.trunc(longer * ratio)), longer];
}

function firstSides({ width, height }: Picture, longer: number): Sides {
  const even = withLongerSide([width, height], longer, (side) => Math.max(1, side + (side % 2)));
  return longer > LONGEST_SIDE ? withLongerSide(even, LONGEST_SIDE, (side) => Math.max(1, side)) : even;
}

/** Channels first. */
function normalised({ data }: Picture, { scale, means, deviations }: Processor): Float32Array {
  const [values, pixels] = [new Float32Array(data.length), data.length / 3];
  for (let at = 0; at < data.length; at++) {
    const channel = at % 3;
    values[channel * pixels + (at - channel) / 3] = (data[at]! * scale - means[channel]!) / deviations[channel]!;
  }
  return values;
}

/** Tiles come row after row, and then the whole image. */
export function tilesOf(
  original: Picture,
  processor: Processor,
  isSplit: boolean,
): Grid & { tile(index: number): Float32Array } {
  const { firstSize, tileSize: size, resampling } = processor;
  let picture = firstSize ? resized(original, ...firstSides(original, firstSize), resampling) : original;
  let [rows, columns] = [0, 0];
  if (isSplit) {
    const whole = (side: number): number => Math.max(1, Math.ceil(side / size)) * size;
    const { width, height } = picture;
    picture = resized(picture, ...withLongerSide([width, height], whole(Math.max(width, height)), whole), resampling);
    if (Math.max(picture.width, picture.height) > size) [rows, columns] = [picture.height / size, picture.width / size];
  }
  const tiles = [
    ...range(rows * columns).map((tile) =>
      cropped(picture, (tile % columns) * size, Math.floor(tile / columns) * size, size, size),
    ),
    resized(picture, size, size, resampling),
  ];
  return { rows, columns, tile: (index) => normalised(tiles[index]!, processor) };
}
