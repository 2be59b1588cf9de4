/**
 * The processor of Idefics3 and SmolVLM. Its grid counts square tiles, and is 0 by 0 for an image that is not split.
 * The tiles come row after row. The whole image, scaled down, always follows as one more.
 */
import * as v from 'valibot';
import { range } from '../../common/numbers';
import { parseConfig, Size } from '../architectures/config';
import { coloursOf, IsOn, RESAMPLING, rowByRow, SharedSettings } from './processor';
import type { ImageProcessor, Processor } from './processor';

const LONGEST_SIDE = 4096;
const IMAGE = '<image>';
const BORDER = '<fake_token_around_image>';

const Edge = v.object({ longest_edge: Size });
const Saved = v.object({
  ...SharedSettings.entries,
  do_resize: IsOn,
  size: v.nullish(Edge, { longest_edge: 4 * 364 }),
  max_image_size: v.nullish(Edge, { longest_edge: 364 }),
});

interface Settings extends Processor {
  /** Every image is first resized so that its longer side has this length. */
  firstSize: number | undefined;
  tileSize: number;
}

type Sides = [width: number, height: number];

/** Scales the sides so that the longer one has this length. `round` adjusts the shorter one. */
function withLongerSide([width, height]: Sides, longer: number, round: (side: number) => number): Sides {
  const ratio = width / height;
  return width >= height ? [longer, round(Math.trunc(longer / ratio))] : [round(Math.trunc(longer * ratio)), longer];
}

function firstSides(sides: Sides, longer: number): Sides {
  const even = withLongerSide(sides, longer, (side) => Math.max(1, side + (side % 2)));
  return longer > LONGEST_SIDE ? withLongerSide(even, LONGEST_SIDE, (side) => Math.max(1, side)) : even;
}

const cut: ImageProcessor<Settings>['cut'] = (original, { firstSize, tileSize: size, resampling }, isSplit) => {
  let image = original;
  if (firstSize) image = image.resized(...firstSides([image.width, image.height], firstSize), resampling);
  const grid = { rows: 0, columns: 0 };
  if (isSplit) {
    const whole = (side: number): number => Math.max(1, Math.ceil(side / size)) * size;
    const { width, height } = image;
    image = image.resized(...withLongerSide([width, height], whole(Math.max(width, height)), whole), resampling);
    if (Math.max(image.width, image.height) > size)
      [grid.rows, grid.columns] = [image.height / size, image.width / size];
  }
  const tiles = rowByRow(grid).map(([row, column]) => image.cropped(column * size, row * size, size, size));
  return { ...grid, tiles: [...tiles, image.resized(size, size, resampling)] };
};

export function idefics3Processor(tileSize: number, patchSize: number, tokens: number): ImageProcessor<Settings> {
  const side = Math.floor(tileSize / patchSize);
  return {
    settingsOf(image) {
      const saved = parseConfig(Saved, image);
      return {
        firstSize: saved.do_resize ? saved.size.longest_edge : undefined,
        tileSize: saved.max_image_size.longest_edge,
        ...coloursOf(saved, { resampling: RESAMPLING.lanczos, means: 0.5, deviations: 0.5 }),
      };
    },
    mismatch(settings, savedTokens) {
      if (settings.tileSize !== tileSize) {
        return `its processor cuts tiles of ${settings.tileSize} pixels ("max_image_size"), and the tower takes ${tileSize}`;
      }
      if (savedTokens === undefined || savedTokens === tokens) return undefined;
      return `its processor gives a tile ${JSON.stringify(savedTokens)} tokens ("image_seq_len"), and the model ${tokens}`;
    },
    cut,
    tileCount: ({ rows, columns }) => rows * columns + 1,
    patch: { side: patchSize, frames: 1 },
    patchesOf: () => rowByRow({ rows: side, columns: side }),
    mark: IMAGE,
    opening: IMAGE,
    placeholder({ rows, columns }) {
      const tile = (name: string): string => `${BORDER}<${name}>${IMAGE.repeat(tokens)}`;
      const lines = range(rows).map((row) => range(columns).map((column) => tile(`row_${row + 1}_col_${column + 1}`)));
      const parts = rows > 0 ? `${lines.map((line) => line.join('')).join('\n')}\n\n` : '';
      return parts + tile('global-img') + BORDER;
    },
  };
}
