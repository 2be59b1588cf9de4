/** An image in memory, and the changes to it that move whole pixels. */

export interface Picture {
  width: number;
  height: number;
  /** Red, green and blue, row after row. */
  data: Uint8ClampedArray;
}

export function blank(width: number, height: number): Picture {
  return { width, height, data: new Uint8ClampedArray(3 * width * height) };
}

/** `sourceOf` gives the index of the old pixel that belongs at a place, or -1 for the colour `fill`. */
export function rearranged(
  { data }: Picture,
  width: number,
  height: number,
  sourceOf: (x: number, y: number) => number,
  fill: readonly number[] = [0, 0, 0],
): Picture {
  const result = blank(width, height);
  for (let y = 0, to = 0; y < height; y++) {
    for (let x = 0; x < width; x++, to += 3) {
      const from = 3 * sourceOf(x, y);
      for (let channel = 0; channel < 3; channel++) {
        result.data[to + channel] = from < 0 ? fill[channel]! : data[from + channel]!;
      }
    }
  }
  return result;
}

export function cropped(
  picture: Picture,
  left: number,
  top: number,
  width: number,
  height: number,
  fill?: readonly number[],
): Picture {
  const isInside = (x: number, y: number): boolean => x >= 0 && y >= 0 && x < picture.width && y < picture.height;
  const sourceOf = (x: number, y: number): number =>
    isInside(left + x, top + y) ? (top + y) * picture.width + left + x : -1;
  return rearranged(picture, width, height, sourceOf, fill);
}

/** Turns and flips a picture as its EXIF orientation, from 1 to 8, says. */
export function upright(picture: Picture, orientation: number): Picture {
  if (!(orientation > 1 && orientation <= 8)) return picture;
  const { width, height } = picture;
  const [flipsX, flipsY] = [[2, 3, 7, 8].includes(orientation), [3, 4, 6, 7].includes(orientation)];
  const at = (x: number, y: number): number => (flipsY ? height - 1 - y : y) * width + (flipsX ? width - 1 - x : x);
  return orientation < 5
    ? rearranged(picture, width, height, at)
    : rearranged(picture, height, width, (x, y) => at(y, x));
}
