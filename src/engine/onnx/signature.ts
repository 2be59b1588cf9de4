/** What a graph is built for, and what a pass must know of it in order to feed it. */
import type { Precision } from '../../requests/engine';
import type { Rope } from '../../models/architectures/net';
import type { MatrixValues } from './matrix';

export interface Target {
  precision: Precision;
  /** Rounded weights are held as float32. */
  isExpanded: boolean;
  /** There each node is a dispatch and each input an upload, so the graph has few of both. */
  isOnGpu: boolean;
}

export interface Signature {
  width: number;
  /** How many tokens each slice of the vocabulary covers. All but the last are equal. */
  slices: number[];
  /** On a CPU the embedding stays outside the graph, slice by slice, so that a tied one is held once. */
  embedding?: MatrixValues[];
  ropes: Rope[];
  /** How far back a token sees in layers that have a window. */
  windows: number[];
  caches: { heads: number; width: number }[];
}

/** The place of `entry` in `list`, which gains it if need be. */
export function placeIn<T>(list: T[], entry: T): number {
  return list.includes(entry) ? list.indexOf(entry) : list.push(entry) - 1;
}

/** Which slice holds a token, and where. */
export function locate({ slices }: Pick<Signature, 'slices'>, token: number): [slice: number, place: number] {
  return [Math.floor(token / slices[0]!), token % slices[0]!];
}
