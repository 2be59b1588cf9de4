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
  /** Radians a position, one for each pair of channels. */
  frequencies: Float32Array;
}

export interface Attention {
  heads: number;
  keyValueHeads: number;
}

/** `module` is the checkpoint's name for it: its tensors are `module.weight` and `module.bias`. */
export interface Net {
  embed(module: string, vocabulary: number, width: number): Tensor;
  linear(x: Tensor, module: string, width: number, hasBias: boolean): Tensor;
  rmsNorm(x: Tensor, module: string, epsilon: number): Tensor;
  rope(x: Tensor, rope: Rope): Tensor;
  /** Each token attends to itself and the tokens before it in its own sequence. */
  attend(query: Tensor, key: Tensor, value: Tensor, attention: Attention): Tensor;
  activate(x: Tensor, activation: Activation): Tensor;
  add(a: Tensor, b: Tensor): Tensor;
  multiply(a: Tensor, b: Tensor): Tensor;
  /** Ends the net with the next token's distribution. */
  predict(x: Tensor, module: string, vocabulary: number): void;
}

/** Names a module inside another. */
export type Scope = (name: string) => string;

export const scope =
  (module: string): Scope =>
  (name) =>
    `${module}.${name}`;

/** A model whose config was checked. */
export interface Model {
  contextLength: number;
  vocabulary: number;
  /** The module that holds the head, and the embedding that stands for it where the two are tied. */
  head: { module: string; embedding: string; isTied: boolean };
  /** The prefix of the decoder's tensors, which a checkpoint saved without its head lacks. */
  prefix: string;
  /** Tensors that a checkpoint may hold and that follow from its config. */
  buffers: RegExp;
  describe(net: Net, headModule: string): void;
}

/** Checks a config.json, and refuses what it cannot compute exactly. */
export type Architecture = (config: Record<string, unknown>) => Model;
