/**
 * What the kernels and their caller agree on. This file is read as TypeScript and as AssemblyScript; the others in this
 * folder are AssemblyScript alone, which tools/vite/kernels-plugin.ts compiles to WASM.
 */

export enum Kernel {
  PackFloats,
  PackIntegers,
  Multiply,
  AddAdapter,
  Store,
  Attend,
  Convolve,
  DeltaRule,
  StoreTerms,
  ReadTerms,
  ScaleRuns,
  Normalise,
  Rotate,
  Combine,
  Summarise,
  Widen,
  Quantize,
  Dequantize,
  BlendRows,
  AddWeighted,
  DotProducts,
  Map,
  Zip,
  Reduce,
  Product,
  Fused,
}

/** The types of stored values, as safetensors names them. */
export enum Stored {
  F32,
  F16,
  BF16,
}

/** What `Combine` makes of each value, or of each pair of values. */
export enum Elementwise {
  Add,
  Multiply,
  Gate,
  Scale,
  Silu,
  Gelu,
  GeluTanh,
  Relu,
}

/** The operations of training, named as in gradients/tensors.ts. */
export enum Unary {
  exp,
  log,
  sqrt,
  sigmoid,
  tanh,
  erf,
  step,
}

export enum Binary {
  copy,
  add,
  subtract,
  multiply,
  divide,
  max,
}

/** The kernels of gradients/fused.ts. */
export enum Fused {
  pick,
  rotate,
  norm,
  siluGate,
  siluGateGradient,
  pathSoftmax,
  softmaxGradient,
  dotAncestors,
  sumAncestors,
  sumDescendants,
}

export const VALUES_A_PART = 8192;
export const FUSED_ROWS = 32;

/** A job's arguments lie here, as float64. */
export const ARGUMENTS = 1024;
export const MOST_ARGUMENTS = 16;

/** Values share a scale in runs of this length, and every row in memory is padded with zeros to whole runs. */
export const BLOCK = 32;

/** A product keeps 4 by 8 sums in registers. V8 has too few for more, and spills them if the loop is unrolled. */
export const TILE_ROWS = 4;
export const TILE_COLUMNS = 8;
/** A part of a product fills whole cache lines, so that no two threads write to one. */
export const PART_COLUMNS = 16;
/** This many tiles of the input stay in a core's cache while the weights pass by. */
export const PART_TILES = 64;

/** The size of one block of a tile's inputs and of a panel's weights. Integers come after their scales. */
export const FLOAT_TILE_BYTES = TILE_ROWS * BLOCK * 4;
export const FLOAT_PANEL_BYTES = TILE_COLUMNS * BLOCK * 4;
export const INTEGER_TILE_BYTES = TILE_ROWS * (4 + BLOCK * 2);
export const INTEGER_PANEL_BYTES = TILE_COLUMNS * (4 + BLOCK * 2);

/** Attention takes this many queries at a time, one in each lane, and this many keys. */
export const LANES = 8;
export const KEYS_AT_ONCE = 4;
/** Within a page of the KV cache, each head's keys lie together, and so do its values. */
export const PAGE_TOKENS = 64;

/** The fixed-point precision of the weights that resize an image. */
export const FRACTION_BITS = 22;
