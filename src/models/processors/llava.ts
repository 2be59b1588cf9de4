/** LLaVA's processor. Every image becomes one square tile: its middle, or all of it on a plain background. */
import * as v from 'valibot';
import { parseConfig, Size } from '../architectures/config';
import { CLIP_COLOURS, coloursOf, IsOn, rowByRow, SharedSettings, three } from './processor';
import type { ImageProcessor, Processor } from './processor';

const IMAGE = '<image>';

const Sides = v.object({ width: Size, height: Size });
const Saved = v.object({
  ...SharedSettings.entries,
  image_processor_type: v.nullish(v.pipe(v.string(), v.regex(/^(CLIP|Llava)ImageProcessor/)), 'LlavaImageProcessor'),
  do_resize: v.nullish(v.literal(true)),
  use_square_size: v.nullish(v.literal(false)),
  size: v.nullish(v.union([Size, Sides, v.object({ shortest_edge: Size, longest_edge: v.nullish(v.never()) })]), 224),
  do_center_crop: IsOn,
  crop_size: v.nullish(v.union([Size, Sides]), 224),
  do_pad: v.nullish(v.boolean()),
});

type Sides = v.InferOutput<typeof Sides>;

interface Settings extends Processor {
  /** The colour that first makes the image square, if it is padded. */
  background: number[] | undefined;
  /** A number is the length of the shorter side. */
  size: number | Sides;
  crop: Sides | undefined;
}

function settingsOf(image: Record<string, unknown>): Settings {
  const { size, crop_size: crop, ...saved } = parseConfig(Saved, image);
  // To CLIP's processor, "do_pad" means only that the images of a batch get one size.
  const isPadded = saved.do_pad && saved.image_processor_type.startsWith('Llava');
  const background = three(saved.image_mean ?? CLIP_COLOURS.means).map((mean) => Math.trunc(mean * 255));
  return {
    background: isPadded ? background : undefined,
    size: typeof size === 'object' && 'shortest_edge' in size ? size.shortest_edge : size,
    crop: !saved.do_center_crop ? undefined : typeof crop === 'number' ? { width: crop, height: crop } : crop,
    ...coloursOf(saved, CLIP_COLOURS),
  };
}

function withShorterSide({ width, height }: Sides, shorter: number): Sides {
  const scaled = (side: number): number => Math.trunc((shorter * side) / Math.min(width, height));
  return { width: scaled(width), height: scaled(height) };
}

const cut: ImageProcessor<Settings>['cut'] = (original, { background, size, crop, resampling }) => {
  let image = original;
  if (background) {
    const side = Math.max(image.width, image.height);
    image = image.cropped(-((side - image.width) >> 1), -((side - image.height) >> 1), side, side, background);
  }
  const { width, height } = typeof size === 'number' ? withShorterSide(image, size) : size;
  image = image.resized(width, height, resampling);
  if (crop) image = image.cropped((width - crop.width) >> 1, (height - crop.height) >> 1, crop.width, crop.height);
  return { rows: 0, columns: 0, tiles: [image] };
};

export function llavaProcessor(tileSize: number, patchSize: number, tokens: number): ImageProcessor<Settings> {
  const side = Math.floor(tileSize / patchSize);
  return {
    settingsOf,
    mismatch({ background, size, crop }) {
      const sides = crop ?? (typeof size === 'object' ? size : background && { width: size, height: size });
      if (sides?.width === tileSize && sides.height === tileSize) return undefined;
      const made = sides ? `${sides.width} by ${sides.height} pixels` : 'any shape';
      return `its processor makes images of ${made} ("crop_size"), and the tower takes ${tileSize} by ${tileSize}`;
    },
    cut,
    tileCount: () => 1,
    patch: { side: patchSize, frames: 1 },
    patchesOf: () => rowByRow({ rows: side, columns: side }),
    mark: IMAGE,
    opening: `${IMAGE}\n`,
    placeholder: () => IMAGE.repeat(tokens),
  };
}
