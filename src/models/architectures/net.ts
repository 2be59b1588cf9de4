/**
 * The operations that architectures are written in. An architecture names weights and never sees them: one
 * implementation of `Net` lists the tensors that it needs, and another builds the ONNX graph.
 */

/** One vector of `width` values for each token of a pass. */
export interface Tensor {
  readonly width: number;
}

export type Activation = 'silu' | 'gelu' | 'gelu_tanh' | 'relu';

export interface Rope {
  headWidth: number;
  /** Radians a position, one for each pair of channels. Channels beyond those pairs are not turned. */
  frequencies: Float32Array;
  /** Multiplies the channels that are turned. */
  amplitude: number;
}

export interface Norm {
  epsilon: number;
  /** Added to the stored weights. */
  offset?: number;
}

export interface Attention {
  heads: number;
  keyValueHeads: number;
  /** Multiplies the scores. By default it is one over the root of a head's width. */
  scale?: number;
  /** A soft cap on the scores: cap * tanh(score / cap). */
  cap?: number;
  /** A token sees only so many tokens, itself included. */
  window?: number;
}

/** `module` is the checkpoint's name for it: its tensors are `module.weight` and `module.bias`. */
export interface Net {
  embed(module: string, vocabulary: number, width: number): Tensor;
  /** A learned vector for each token's position. */
  embedPositions(module: string, contextLength: number, width: number): Tensor;
  linear(x: Tensor, module: string, width: number, hasBias?: boolean): Tensor;
  /** transformers' Conv1D: a linear layer with a bias, whose weight is stored transposed. */
  conv1d(x: Tensor, module: string, width: number): Tensor;
  /** Over each run of `span` channels, which is all of them by default. */
  rmsNorm(x: Tensor, module: string, norm: Norm, span?: number): Tensor;
  layerNorm(x: Tensor, module: string, epsilon: number): Tensor;
  /** Takes apart a fused query, key and value, which take turns `groups` times along the channels. */
  thirds(x: Tensor, groups: number): [Tensor, Tensor, Tensor];
  rope(x: Tensor, rope: Rope): Tensor;
  /** Each token attends to itself and the tokens before it in its own sequence. */
  attend(query: Tensor, key: Tensor, value: Tensor, attention: Attention): Tensor;
  activate(x: Tensor, activation: Activation): Tensor;
  add(a: Tensor, b: Tensor): Tensor;
  multiply(a: Tensor, b: Tensor): Tensor;
  scale(x: Tensor, factor: number): Tensor;
  /** Ends the net with the next token's distribution. `cap` is a soft cap on the logits. */
  predict(x: Tensor, module: string, vocabulary: number, cap?: number): void;
}

/** Names a module inside another. */
export type Scope = (name: string) => string;

export const scope =
  (module: string): Scope =>
  (name) =>
    `${module}.${name}`;

/** The operations of a vision tower and its connector. A pass holds the patches of one square tile, row by row. */
export interface VisionNet extends Pick<Net, 'linear' | 'layerNorm' | 'activate' | 'add'> {
  /** A convolution over RGB whose stride is its size, with a bias. */
  embedPatches(module: string, patchSize: number, width: number): Tensor;
  /** A learned vector for each patch's place. */
  embedPlaces(module: string, patches: number, width: number): Tensor;
  /** Each patch attends to all. */
  attendAll(query: Tensor, key: Tensor, value: Tensor, heads: number): Tensor;
  /** Starts the net with what another one emitted. */
  receive(width: number): Tensor;
  /** Pixel shuffle: each square of `factor` by `factor` patches becomes one token. A row has `side` patches. */
  shuffle(x: Tensor, side: number, factor: number): Tensor;
  emit(x: Tensor): void;
}

/** A net of its own, so that it is built only when needed. */
export interface VisionPart {
  /** All its tensors are inside this one. */
  module: string;
  /** All that decides its output, besides its tensors. */
  settings: object;
  /** What it emits for one tile. */
  tokens: number;
  width: number;
  describe(net: VisionNet): void;
}

export interface Vision {
  /** The token that an image's vectors replace. */
  imageToken: number;
  /** In pixels. */
  tileSize: number;
  patchSize: number;
  tower: VisionPart;
  connector: VisionPart;
}

/** A model whose config was checked. */
export interface Model {
  contextLength: number;
  vocabulary: number;
  /** The module that holds the head, and the embedding that stands for it where the two are tied. */
  head: { module: string; embedding: string; isTied: boolean };
  /** The prefix of the decoder's tensors, which a checkpoint saved without its head lacks. */
  prefix: string;
  /** The checkpoint's name for a tensor that a library calls otherwise. */
  rename?(tensor: string): string;
  /** Tensors that a checkpoint may hold and that follow from its config. */
  buffers: RegExp;
  vision?: Vision;
  /** The decoder. */
  describe(net: Net, headModule: string): void;
}

/** Checks a config.json, and refuses what it cannot compute exactly. */
export type Architecture = (config: Record<string, unknown>) => Model;
