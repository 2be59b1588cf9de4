/** The boundary of training. A trainer holds one checkpoint on one device, and knows no tasks and no optimizer. */
import { joined, sum } from '../common/numbers';
import type { Device } from './engine';
import type { Request } from './requests';

export type TrainedRequest = Extract<Request, { kind: 'likelihood' | 'document' }>;

/** A model's distribution over the next token, without most of the unlikely ones. */
export interface Expectation {
  tokens: number[];
  shares: number[];
}

export interface TrainingExample {
  request: TrainedRequest;
  /** Multiplies the mean loss of its scored tokens. */
  weight: number;
  /** A teacher's, for each scored token. With them the loss is the KL divergence from the teacher, plus a constant. */
  expected?: Expectation[];
}

/** A linear layer that has an adapter. `name` is its weight's. */
export interface AdapterLayer {
  name: string;
  rank: number;
  inputs: number;
  outputs: number;
}

export interface Gradient {
  loss: number;
  /** It is laid out as the factors are. */
  gradient: Float32Array;
}

export interface Trainer {
  readonly device: Device;
  readonly layers: AdapterLayer[];
  /** The factors that training starts from, in one array: each layer's `down`, and then its `up`. */
  readonly factors: Float32Array;
  /** What the checkpoint itself expects at each scored token of each request. */
  expectations(requests: readonly TrainedRequest[]): Promise<Expectation[][]>;
  gradient(factors: Float32Array, examples: readonly TrainingExample[]): Promise<Gradient>;
  close(): Promise<void>;
}

export type Factors = Record<'down' | 'up', Float32Array>;

export const factorCount = (layers: readonly AdapterLayer[]): number =>
  sum(layers.map(({ rank, inputs, outputs }) => rank * (inputs + outputs)));

export const weightCount = (layers: readonly AdapterLayer[]): number =>
  sum(layers.map(({ inputs, outputs }) => inputs * outputs));

export const flattened = (adapters: readonly Factors[]): Float32Array =>
  joined(
    Float32Array,
    adapters.flatMap(({ down, up }) => [down, up]),
  );

/** Each layer's part of the array, by its name. The parts are views, and no copies. */
export function byLayer(layers: readonly AdapterLayer[], all: Float32Array): Map<string, Factors & { rank: number }> {
  let end = 0;
  const next = (length: number): Float32Array => all.subarray(end, (end += length));
  return new Map(
    layers.map(({ name, rank, inputs, outputs }) => [
      name,
      { rank, down: next(inputs * rank), up: next(outputs * rank) },
    ]),
  );
}
