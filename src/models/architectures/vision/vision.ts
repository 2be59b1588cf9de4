/** What the engine and a vision-language architecture hand each other besides vectors. */

/** What a net is told about its rows besides their vectors, where they are an image's. */
export interface RowDetails {
  /** For a RoPE with several axes: in each row, the position that turns each pair of channels. */
  pairPositions?: number[][];
  /** The number of each row's group, for the layers that attend within groups. */
  groups?: number[];
  /** By name, the rows of the `given` operations. One that is absent is all zeros. */
  given?: Record<string, Float32Array>;
}

export type PartInput = Omit<RowDetails, 'groups'> & { vectors: Float32Array };

export const furtherResult = (index: number): string => `further${index}`;

/** Cuts values into so many equal parts, such as the tiles of an image or the results of a part. */
export function equalParts(values: Float32Array, count: number): Float32Array[] {
  const size = values.length / count;
  return Array.from({ length: count }, (_, index) => values.subarray(index * size, (index + 1) * size));
}
