/**
 * A backend turns a list of operations and their weights into something that runs. There are two: wasm/ runs Ebbline's
 * own kernels, and onnx/ builds a graph for onnxruntime, on a GPU or a native CPU. A backend knows tokens and vectors,
 * but no text, and it never decides what goes into a pass.
 */
import type { Operation } from '../models/architectures/operations';
import type { RowDetails } from '../models/architectures/vision/vision';
import type { Weights } from '../models/weights/weights';
import type { Precision } from '../requests/engine';
import type { Lengths, Tensor } from './gradients/tensors';

export interface Backend {
  /** Its programs may have the tensors of gradients/fused.ts. */
  readonly runsFused?: boolean;
  /** The code paths that it would take for these operations. */
  variantFor(operations: Operation[]): Variant;
  loadDecoder(plan: Plan, onShare?: (share: number) => void): Promise<Decoder>;
  loadVisionPart(plan: Plan): Promise<LoadedVisionPart>;
  /** Each group of `outputs` comes back as one array, since a GPU is slow to read many. */
  loadProgram(outputs: Tensor[][], plan: Plan): Promise<LoadedProgram>;
}

/** A program of tensors, with the matrices that it multiplies by. */
export interface LoadedProgram {
  /** It may write its first output to `spare`, which then has the right length. */
  run(feeds: ReadonlyMap<Tensor, Float32Array>, lengths: Lengths, spare?: Float32Array): Promise<Float32Array[]>;
  close(): Promise<void>;
}

/** Choices that change the speed but must not change the results. */
export interface Variant {
  /** Quantized weights are held as float32, which is faster on a CPU. */
  isDequantized: boolean;
  /** Causal attention is one fused operator. */
  isFused: boolean;
  /** Not even a tower's attention is fused, since the device computes that operator wrongly. */
  isAllPlain?: boolean;
}

/** A low-rank update to a linear layer. Its factors have a row for each input and for each output, and `rank` columns. */
export interface Adapter {
  rank: number;
  down: Float32Array;
  up: Float32Array;
}

export interface Plan {
  operations: Operation[];
  weights: Weights;
  /** By the name of a linear layer's weight. A rank of 0 says that only another stage of the run has an adapter there. */
  adapters?: ReadonlyMap<string, Adapter>;
  precision: Precision;
  /** Overrides `variantFor`, so that a tiny model can test the code paths of a real one. */
  variant?: Variant;
}

export interface Decoder {
  /** The device computes in the background, so a pass may be submitted before the previous one has finished. */
  isPipelined: boolean;
  /** The most tokens that it can take in one pass, if it has a limit. */
  passTokens?: number;
  /** In the context's passes, the token `FIRST_VECTOR + n` stands for the nth of `vectors`. */
  newContext(vectors?: readonly Float32Array[]): Context;
  close(): Promise<void>;
}

/** Tokens from here on lie beyond any vocabulary. They stand for given vectors, such as an image's. */
export const FIRST_VECTOR = 2 ** 24;

/** Runs forward passes that share one KV cache. */
export interface Context {
  run(pass: Pass): Promise<PassOutput>;
  free(): void;
}

/** One forward pass. Its tokens, or rows, form a tree together with the cached ones, and each sees only its ancestors. */
export interface Pass extends RowDetails {
  tokens: number[];
  positions: number[];
  /** The slot of each slot's parent, or -1. Slots count the cached tokens first, and then this pass's. */
  parents: number[];
  /** The slots that stay in the KV cache for the next pass, in rising order. */
  kept: number[];
  /** Those of the kept slots to which later passes may add children. A convolution needs its inputs only near them. */
  forks: number[];
  /** The tokens whose log-probability is wanted, each with the row that predicts it. */
  predictions: { row: number; token: number }[];
  /** The rows after which the likeliest token is wanted. */
  choosing: number[];
  /** Whether every row's last hidden state is wanted. */
  wantsStates?: boolean;
}

export interface PassOutput {
  /** One for each of the pass's predictions. */
  logProbs: number[];
  /** One token for each of its `choosing` rows. */
  chosen: number[];
  /** The last hidden states, row by row, if the pass wants them. */
  states: Float32Array;
}

/** A vision encoder or its connector. It takes one tile at a time, which bounds its memory. */
export interface LoadedVisionPart {
  /** `vectors` has a row for each patch. */
  run(vectors: Float32Array, details?: RowDetails): Promise<Float32Array>;
  close(): Promise<void>;
}
