/**
 * Draws a scene by signed distances. It uses only arithmetic that IEEE 754 fixes, and so no sine, which makes the pixels
 * the same on every device.
 */
import { blank, type Picture } from '../../engine/images/picture';
import { distanceToLine, length, type Distance } from './distances';
import { writing } from './font';
import { Random } from './random';
import { CELL_PIXELS, PAINTS, PIXELS, SIDE, type Place, type Rgb, type Scene, type Shape, type Thing } from './scene';

const GROUNDS: Record<Place, Rgb> = { yard: [244, 240, 226], street: [214, 220, 228] };
const WHITE: Rgb = [255, 255, 255];
const BLACK: Rgb = [0, 0, 0];
const RADII = { small: 11, big: 18 };
/** These are the measures of the signs that the tower was trained on, which lie a little off their centres. */
const SIGN = { halfWidth: 22, halfHeight: 12, border: 3, shift: 0.25, textDrop: 0.6 };
const SCRATCHES = 8;
/** The tower was trained on figures that include their outline, which is half a pixel wide. */
const OUTLINE = 0.25;

const { abs, max, min, sqrt } = Math;
const box = (x: number, y: number, halfWidth: number, halfHeight: number): number =>
  max(abs(x) - halfWidth, abs(y) - halfHeight);

const [SIN_72, COS_72, SIN_36, COS_36] = [0.9511, 0.309, 0.5878, 0.809];

function star(tip: number, notch: number): Distance {
  const [run, rise] = [tip - notch * COS_36, notch * SIN_36];
  const edge = length(run, rise);
  return (signedX, y) => {
    const x = abs(signedX);
    // Only the nearest tip counts.
    const along = max(-y, x * SIN_72 - y * COS_72, x * SIN_36 + y * COS_36);
    const across = sqrt(max(0, x * x + y * y - along * along));
    return ((along - tip) * rise + across * run) / edge;
  };
}

const FIGURES: Record<Shape['kind'], (radius: number) => Distance> = {
  circle: (radius) => (x, y) => length(x, y) - radius,
  square: (radius) => (x, y) => box(x, y, 0.813 * radius, 0.813 * radius),
  triangle: (radius) => (x, y) => max(y, 0.866 * abs(x) - y / 2) - 0.575 * radius,
  star: (radius) => star(1.08 * radius, 0.44 * radius),
  cross: (radius) => (x, y) => min(box(x, y, radius, radius / 3), box(x, y, radius / 3, radius)),
  ring: (radius) => (x, y) => max(length(x, y) - radius, 0.6 * radius + 2 * OUTLINE - length(x, y)),
};

/** A box around a figure's centre, outside which nothing is painted. */
type Frame = [x: number, y: number, halfWidth: number, halfHeight: number];

function paint({ data }: Picture, frame: Frame, [red, green, blue]: Rgb, distance: Distance, grown = 0): void {
  const [x, y, halfWidth, halfHeight] = frame;
  const [left, right] = [max(0, Math.floor(x - halfWidth - 1)), min(PIXELS, Math.ceil(x + halfWidth + 1))];
  const [top, bottom] = [max(0, Math.floor(y - halfHeight - 1)), min(PIXELS, Math.ceil(y + halfHeight + 1))];
  for (let row = top; row < bottom; row++) {
    for (let column = left, at = 3 * (row * PIXELS + left); column < right; column++, at += 3) {
      const cover = min(1, 0.5 + grown - distance(column + 0.5 - x, row + 0.5 - y));
      if (cover <= 0) continue;
      data[at]! += cover * (red - data[at]!);
      data[at + 1]! += cover * (green - data[at + 1]!);
      data[at + 2]! += cover * (blue - data[at + 2]!);
    }
  }
}

function paintScratch(picture: Picture, random: Random): void {
  const [x, y] = [random.between(0, PIXELS), random.between(0, PIXELS)];
  const [across, down] = [random.between(-15, 15), random.between(-15, 15)];
  const grey = 150 + random.below(51);
  const frame: Frame = [x + across / 2, y + down / 2, abs(across) / 2, abs(down) / 2];
  paint(picture, frame, [grey, grey, grey], (x, y) => distanceToLine(x + across / 2, y + down / 2, across, down), 0.5);
}

function paintSign(picture: Picture, x: number, y: number, tint: Rgb, word: string): void {
  const { halfWidth, halfHeight, border, textDrop } = SIGN;
  const [wide, high] = [halfWidth - border, halfHeight - border];
  const aroundPlate: Distance = (x, y) => length(max(0, abs(x) - wide), max(0, abs(y) - high)) - border;
  paint(picture, [x, y, halfWidth, halfHeight], tint, aroundPlate, OUTLINE);
  paint(picture, [x, y, wide, high], WHITE, (x, y) => box(x, y, wide, high), OUTLINE);
  paint(picture, [x, y + textDrop, halfWidth, 6], BLACK, writing(word));
}

function paintThing(picture: Picture, thing: Thing, random: Random): void {
  const centre = (place: number): number => (place + 0.5) * CELL_PIXELS + random.between(-3, 3);
  const [x, y] = [centre(thing.cell % SIDE), centre(Math.floor(thing.cell / SIDE))];
  const [red, green, blue] = PAINTS[thing.colour].map((channel) => channel + random.below(29) - 14);
  const tint: Rgb = [red!, green!, blue!];
  if (thing.kind !== 'sign') {
    const radius = RADII[thing.size] + random.between(-1, 1);
    return paint(picture, [x, y, 1.15 * radius, 1.15 * radius], tint, FIGURES[thing.kind](radius), OUTLINE);
  }
  paintSign(picture, x + SIGN.shift, y + SIGN.shift, tint, thing.word);
}

export function drawScene({ place, things, seed }: Scene): Picture {
  const picture = blank(PIXELS, PIXELS);
  picture.data.set(GROUNDS[place]);
  for (let filled = 3; filled < picture.data.length; filled *= 2) picture.data.copyWithin(filled, 0, filled);
  const clutter = new Random('clutter', seed);
  for (let count = 0; count < SCRATCHES; count++) paintScratch(picture, clutter);
  // Each cell has its own draws, so that changing one thing moves no other.
  for (const thing of things.toSorted((one, other) => one.cell - other.cell))
    paintThing(picture, thing, new Random('cell', thing.cell, seed));
  return picture;
}
