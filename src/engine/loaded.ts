/** What a device makes of an architecture and its weights. graph/ does so with onnxruntime, and cpu/ with our own kernels. */
import type { Precision } from '../requests/engine';
import type { Model } from '../models/architectures/net';
import type { Pass } from './packing';
import type { Weights } from '../models/weights/weights';

/** Tokens from here on lie beyond any vocabulary, and stand for vectors that are given, such as an image's. */
export const FIRST_VECTOR = 2 ** 24;

export interface DecoderPlan {
  model: Model;
  headModule: string;
  weights: Weights;
  precision: Precision;
}

export interface Outcome {
  /** One for each of the pass's predictions. */
  logProbs: number[];
  /** One token for each of its `choosing` rows. */
  chosen: number[];
  /** The last hidden states, row by row, if the pass wants them. */
  states: Float32Array;
}

/** Passes over one cache. Each leaves in it what it keeps for the next. */
export interface Series {
  run(pass: Pass): Promise<Outcome>;
  end(): void;
}

export interface LoadedDecoder {
  width: number;
  /** What one token takes in the cache. */
  slotBytes: number;
  /** The device works while this thread goes on, and a series takes a pass before the last one has its outcome. */
  overlaps?: boolean;
  /** In a pass, `FIRST_VECTOR + n` stands for the nth of `vectors`. */
  begin(vectors?: readonly Float32Array[]): Series;
  close(): Promise<void>;
}

/** A tower or a connector. It takes one tile at a time, which bounds its memory. */
export interface LoadedVisionPart {
  /** `vectors` has a row for each patch. */
  run(vectors: Float32Array): Promise<Float32Array>;
  close(): Promise<void>;
}
