/**
 * The processor of Qwen2-VL and its successors. An image keeps its shape and is one tile. Its grid counts tokens, each
 * of which stands for a square of patches.
 */
import * as v from 'valibot';
import { InputError } from '../../common/errors';
import { parseConfig, Size } from '../architectures/config';
import { CLIP_COLOURS, coloursOf, rowByRow, SharedSettings } from './processor';
import type { Grid, ImageProcessor, Place, Processor } from './processor';

const IMAGE = '<|image_pad|>';
const MOST_STRETCHED = 200;
/** transformers' default. The published processors allow 16,384, which would take a CPU hours for one photograph. */
const USUAL_MOST_TOKENS = 1280;
const MOST_TOKENS = 4096;

const Pixels = v.nullish(v.pipe(v.number(), v.minValue(1)));
const Saved = v.object({
  ...SharedSettings.entries,
  do_resize: v.nullish(v.literal(true)),
  size: v.nullish(v.object({ shortest_edge: Pixels, longest_edge: Pixels })),
  min_pixels: Pixels,
  max_pixels: Pixels,
  patch_size: v.nullish(Size, 14),
  temporal_patch_size: v.nullish(Size, 2),
  merge_size: v.nullish(Size, 2),
});

/** A token stands for `merge` by `merge` patches. */
export type Patching = Record<'side' | 'frames' | 'merge', number>;

interface Settings extends Processor, Patching {
  fewestPixels: number;
  mostPixels: number;
}

function settingsOf(image: Record<string, unknown>): Settings {
  const saved = parseConfig(Saved, image);
  const size = saved.size ?? { shortest_edge: 56 ** 2, longest_edge: USUAL_MOST_TOKENS * 28 ** 2 };
  const [fewestPixels, mostPixels] = [saved.min_pixels ?? size.shortest_edge, saved.max_pixels ?? size.longest_edge];
  if (!fewestPixels || !mostPixels) {
    throw new InputError('"size" lacks "shortest_edge" or "longest_edge". Use the config that the trainer saved.');
  }
  const patching = { side: saved.patch_size, frames: saved.temporal_patch_size, merge: saved.merge_size };
  return { fewestPixels, mostPixels, ...patching, ...coloursOf(saved, CLIP_COLOURS) };
}

/** Python rounds a half to the even number. */
const nearest = (value: number): number => (value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value));

/** `unit` is a token's side in pixels. */
function gridOf(width: number, height: number, unit: number, fewestPixels: number, mostPixels: number): Grid {
  const by = (units: (side: number) => number): Grid => ({ rows: units(height), columns: units(width) });
  const near = by((side) => nearest(side / unit));
  const pixels = near.rows * near.columns * unit ** 2;
  const [shrinking, growth] = [Math.sqrt((height * width) / mostPixels), Math.sqrt(fewestPixels / (height * width))];
  if (pixels > mostPixels) return by((side) => Math.max(1, Math.floor(side / shrinking / unit)));
  return pixels < fewestPixels ? by((side) => Math.ceil((side * growth) / unit)) : near;
}

const cut: ImageProcessor<Settings>['cut'] = (image, settings, isSplit) => {
  const [{ width, height }, unit] = [image, settings.side * settings.merge];
  if (Math.max(width, height) > MOST_STRETCHED * Math.min(width, height)) {
    throw new InputError(`one side of the image is over ${MOST_STRETCHED} times as long as the other. Crop it.`);
  }
  const mostPixels = Math.min(settings.mostPixels, isSplit ? Infinity : USUAL_MOST_TOKENS * unit ** 2);
  const grid = gridOf(width, height, unit, settings.fewestPixels, mostPixels);
  if (isSplit && grid.rows * grid.columns > MOST_TOKENS) {
    throw new InputError(
      `the image would take ${grid.rows * grid.columns} tokens, past the limit of ${MOST_TOKENS}. ` +
        'Scale it down, or turn "splitImages" off.',
    );
  }
  return { ...grid, tiles: [image.resized(grid.columns * unit, grid.rows * unit, settings.resampling)] };
};

/** The patches of one token follow each other. */
export function patchesByToken(grid: Grid, merge: number): Place[] {
  const square = rowByRow({ rows: merge, columns: merge });
  return rowByRow(grid).flatMap(([row, column]) =>
    square.map(([down, across]): Place => [row * merge + down, column * merge + across]),
  );
}

const NAMES = { side: 'patch_size', frames: 'temporal_patch_size', merge: 'merge_size' } as const;

export function qwenVlProcessor(patching: Patching): ImageProcessor<Settings> {
  return {
    settingsOf,
    mismatch(settings) {
      const key = (['side', 'frames', 'merge'] as const).find((own) => settings[own] !== patching[own]);
      return key && `its processor has a "${NAMES[key]}" of ${settings[key]}, and the tower takes ${patching[key]}`;
    },
    cut,
    tileCount: () => 1,
    patch: patching,
    patchesOf: (grid) => patchesByToken(grid, patching.merge),
    mark: IMAGE,
    opening: `<|vision_start|>${IMAGE}<|vision_end|>`,
    placeholder: ({ rows, columns }) => IMAGE.repeat(rows * columns),
  };
}
