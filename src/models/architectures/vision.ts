/** What a net is told about its rows besides their vectors, where they are an image's. */
export interface RowDetails {
  /** For a RoPE with several axes: in each row, the position that turns each pair of channels. */
  pairPositions?: number[][];
  /** The number of each row's group, for the layers that attend within groups. */
  groups?: number[];
  /** By name, the rows of the `given` operations. One that is absent is all zeros. */
  given?: Record<string, Float32Array>;
}
