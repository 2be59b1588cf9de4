/** A view may skip or reorder the values of its storage, as a transposed matrix does. This puts them in row order. */
import type { Bytes } from '../../../data/files';
import { valuesIn } from '../safetensors';
import type { View } from './pickle';

type Layout = Pick<View, 'shape' | 'strides'>;

export const isContiguous = ({ shape, strides }: Layout): boolean =>
  shape.every((length, axis) => length === 1 || strides[axis] === valuesIn(shape.slice(axis + 1)));

/** How many of the storage's values lie between the view's first and last, with both. */
export function reachOf({ shape, strides }: Layout): number {
  return valuesIn(shape) === 0 ? 0 : shape.reduce((reach, length, axis) => reach + (length - 1) * strides[axis]!, 1);
}

/** Gives the bytes from `start` to `end` of the view in row order. `stored` starts at the view's first value. */
export function gather(stored: Bytes, { shape, strides }: Layout, width: number, start: number, end: number): Bytes {
  const [first, last] = [Math.floor(start / width), Math.ceil(end / width)];
  const gathered = new Uint8Array((last - first) * width);
  for (let value = first, filled = 0; value < last; value++) {
    let place = 0;
    for (let axis = shape.length - 1, rest = value; axis >= 0; axis--) {
      place += (rest % shape[axis]!) * strides[axis]!;
      rest = Math.floor(rest / shape[axis]!);
    }
    for (let byte = 0; byte < width; byte++) gathered[filled++] = stored[place * width + byte]!;
  }
  return gathered.subarray(start - first * width, end - first * width);
}
