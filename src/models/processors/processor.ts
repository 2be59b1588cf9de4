/** An image processor says how a family resizes and cuts an image, and how the image is marked in a prompt. */
import * as v from 'valibot';
import { range } from '../../common/numbers';

/** PIL's filters, by the numbers that a processor's "resample" uses. */
export const RESAMPLING = { nearest: 0, lanczos: 1, bilinear: 2, bicubic: 3 } as const;
export type Resampling = (typeof RESAMPLING)[keyof typeof RESAMPLING];

/** A checkpoint's settings for its processor, to which each family adds. They are part of a stored encoding's key. */
export interface Processor {
  resampling: Resampling;
  scale: number;
  means: number[];
  deviations: number[];
}

/** A processor's files, as transformers 4 and 5 save them. */
export interface SavedProcessor {
  /** The file that holds `image`, as a message names it. */
  label: string;
  image: Record<string, unknown>;
  /** The number of tokens for a tile, if the files state it. */
  tokens: unknown;
}

/** What a processor may do to an image. The engine has the pixels, and an estimate needs only the sizes. */
export interface Canvas<Self> {
  width: number;
  height: number;
  resized(width: number, height: number, resampling: Resampling): Self;
  /** What lies outside the image gets the colour `fill`, or black. */
  cropped(left: number, top: number, width: number, height: number, fill?: number[]): Self;
}

/** How an image was cut, in its family's terms. It is stored with the encoding, and decides all that image's sizes. */
export interface Grid {
  rows: number;
  columns: number;
}

export type Place = [row: number, column: number];

export interface ImageProcessor<Settings extends Processor = Processor> {
  /** Reads the saved settings, and fills in the family's defaults. */
  settingsOf(image: SavedProcessor['image']): Settings;
  /** Says why the settings do not fit the model, if they do not. */
  mismatch(settings: Settings, tokens: SavedProcessor['tokens']): string | undefined;
  /** The tower takes one tile at a time. */
  cut<Image extends Canvas<Image>>(image: Image, settings: Settings, isSplit: boolean): Grid & { tiles: Image[] };
  tileCount(grid: Grid): number;
  /** A patch's side is in pixels. A tower that also takes video gets each patch once for each of its frames. */
  patch: { side: number; frames: number };
  /** A tile's patches, in the order that the tower takes them. */
  patchesOf(grid: Grid): Place[];
  /** The token that a chat template writes for an image. */
  mark: string;
  /** Goes before a prompt that has no mark. */
  opening: string;
  /** Replaces the mark, and has it once for each of the image's tokens. */
  placeholder(grid: Grid): string;
}

export const rowByRow = ({ rows, columns }: Grid): Place[] =>
  range(rows * columns).map((index) => [Math.floor(index / columns), index % columns]);

type Colour = number | [number, number, number];

interface ColourDefaults {
  resampling: Resampling;
  means: Colour;
  deviations: Colour;
}

export const CLIP_COLOURS: ColourDefaults = {
  resampling: RESAMPLING.bicubic,
  means: [0.48145466, 0.4578275, 0.40821073],
  deviations: [0.26862954, 0.26130258, 0.27577711],
};

export const IsOn = v.nullish(v.boolean(), true);
const ByChannel = v.nullish(v.union([v.number(), v.tuple([v.number(), v.number(), v.number()])]));

/** The settings that all families have. */
export const SharedSettings = v.object({
  resample: v.nullish(v.picklist(Object.values(RESAMPLING))),
  do_rescale: IsOn,
  rescale_factor: v.nullish(v.number(), 1 / 255),
  do_normalize: IsOn,
  image_mean: ByChannel,
  image_std: ByChannel,
});

export const three = (value: Colour): number[] => (Array.isArray(value) ? value : [value, value, value]);

export function coloursOf(saved: v.InferOutput<typeof SharedSettings>, usual: ColourDefaults): Processor {
  return {
    resampling: saved.resample ?? usual.resampling,
    scale: saved.do_rescale ? saved.rescale_factor : 1,
    means: three(saved.do_normalize ? (saved.image_mean ?? usual.means) : 0),
    deviations: three(saved.do_normalize ? (saved.image_std ?? usual.deviations) : 1),
  };
}
