/** This folder holds the small world of the pictures lesson's model: shapes and signs on a grid of three by three. */
import { range } from '../../common/numbers';
import type { Random } from './random';

export const SIDE = 3;
export const CELL_PIXELS = 48;
export const PIXELS = SIDE * CELL_PIXELS;

export type Rgb = readonly [red: number, green: number, blue: number];

export const PAINTS = {
  red: [214, 58, 48],
  orange: [240, 142, 32],
  yellow: [226, 200, 30],
  green: [52, 156, 74],
  blue: [48, 106, 214],
  purple: [142, 72, 186],
} satisfies Record<string, Rgb>;
export type Colour = keyof typeof PAINTS;
export const COLOURS = Object.keys(PAINTS) as Colour[];

export const SHAPES = ['circle', 'square', 'triangle', 'star', 'cross', 'ring'] as const;
export const SIZES = ['small', 'big'] as const;
export const PLACES = ['yard', 'street'] as const;
export type Place = (typeof PLACES)[number];

/** Some are answers in other tasks too, so that an answer does not give its task away. */
export const WORDS =
  'stop open exit sale cafe taxi park bank shop home red blue star ring two big top left yes no'.split(' ');
/** No more letters fit on a sign. */
export const LONGEST_WORD = 4;

/** Cells count row after row, from 0. */
export type Shape = { kind: (typeof SHAPES)[number]; cell: number; colour: Colour; size: (typeof SIZES)[number] };
export type Sign = { kind: 'sign'; cell: number; colour: Colour; word: string };
export type Thing = Shape | Sign;

export interface Scene {
  place: Place;
  things: Thing[];
  /** It decides the clutter, and each thing's small shifts in place and tint. */
  seed: number;
}

export const shapesIn = ({ things }: Scene): Shape[] => things.filter((thing) => thing.kind !== 'sign');
export const signsIn = ({ things }: Scene): Sign[] => things.filter((thing) => thing.kind === 'sign');

/** Only a street has signs. The first shape is the only one of its kind, so that a question can name it. */
export function randomScene(place: Place, random: Random): Scene {
  const cells = random.sample(range(SIDE * SIDE), SIDE * SIDE);
  const [first, ...others] = random.sample(SHAPES, SHAPES.length);
  const shapes = [first!, ...range(2 + random.below(3)).map(() => random.choice(others))].map((kind): Shape => ({
    kind,
    cell: cells.pop()!,
    colour: random.choice(COLOURS),
    size: random.choice(SIZES),
  }));
  const signs = random
    .sample(COLOURS, place === 'street' ? 1 + random.below(2) : 0)
    .map((colour): Sign => ({ kind: 'sign', cell: cells.pop()!, colour, word: random.choice(WORDS) }));
  return { place, things: [...shapes, ...signs], seed: random.below(2 ** 31) };
}
