/** What a pass must know about a graph in order to feed it. */
import type { Rope } from '../../models/architectures/operations';
import type { MatrixValues } from './matrix';

/** A tensor of the KV cache. Its columns are its third axis, which this leaves out. */
export type CacheShape = [heads: number, members: number, width: number];

export interface Signature {
  width: number;
  /** How many tokens each slice of the vocabulary covers. All but the last are equal. */
  slices: number[];
  /** The embedding's slices, where they stay outside the graph. That way a CPU holds a tied embedding only once. */
  embedding?: MatrixValues[];
  /** Any further embeddings. They are large and only looked up, so they always stay outside. */
  tables: { width: number; sliceRows: number; slices: MatrixValues[] }[];
  ropes: Rope[];
  /** The lengths of the layers' sliding windows. */
  windows: number[];
  cache: CacheShape[];
  convolutions: { taps: number; width: number }[];
}

/** Which slice of the vocabulary holds a token, and in which row. */
export function locate({ slices }: Signature, token: number): [slice: number, row: number] {
  return [Math.floor(token / slices[0]!), token % slices[0]!];
}
