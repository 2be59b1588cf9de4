/** A model's graph, loaded on a device. It knows tokens, and no text. */
import type { InferenceSession } from 'onnxruntime-web';
import { range, sum } from '../../numbers';
import type { Precision } from '../../requests/engine';
import type { Model } from '../architectures/net';
import { shapesIn } from '../architectures/shapes';
import { generateAll, type Generation, type Progress } from '../batching';
import { pack, type Pass, type Sequence } from '../packing';
import type { Runtime } from '../runtime';
import type { Weights } from '../weights/weights';
import { Cache } from './cache';
import { feedsFor } from './feeds';
import { bytesAsFloats, loadNet } from './load';
import { OnnxNet, type Signature } from './onnx-net';
import { readSummary, type Outcome } from './summary';

export interface SessionPlan {
  model: Model;
  headModule: string;
  weights: Weights;
  precision: Precision;
}

export function fitsExpanded(
  runtime: Runtime,
  { model, headModule }: Pick<SessionPlan, 'model' | 'headModule'>,
): boolean {
  const limit = (runtime.willGenerate && runtime.expandableToGenerate) || runtime.expandableBytes;
  return bytesAsFloats(shapesIn((net) => model.describe(net, headModule))) <= limit;
}

export class ModelSession {
  private constructor(
    private readonly runtime: Runtime,
    private readonly session: InferenceSession,
    private readonly signature: Signature,
  ) {}

  static async open(runtime: Runtime, plan: SessionPlan, onShare?: (share: number) => void): Promise<ModelSession> {
    const net = new OnnxNet({ precision: plan.precision, isExpanded: fitsExpanded(runtime, plan) });
    plan.model.describe(net, plan.headModule);
    return new ModelSession(runtime, await loadNet(runtime, net, plan.weights, onShare), net.signature);
  }

  /** Completes each sequence with the log-probability of each scored token, of which it must have one. */
  async *score(sequences: readonly Sequence[]): AsyncGenerator<Progress> {
    const passes = pack(sequences, this.runtime.passTokens);
    const logProbs = sequences.map((): number[] => []);
    const cache = new Cache(this.runtime, this.signature);
    try {
      for (const [index, pass] of passes.entries()) {
        const completed = new Map<number, number[]>();
        (await this.run(pass, cache)).logProbs.forEach((logProb, prediction) => {
          const { sequence } = pass.predictions[prediction]!;
          const { tokens, firstScored } = sequences[sequence]!;
          const soFar = logProbs[sequence]!;
          if (soFar.push(logProb) === tokens.length - firstScored) completed.set(sequence, soFar);
        });
        yield { completed, share: (index + 1) / passes.length };
      }
    } finally {
      cache.dispose();
    }
  }

  /** Completes each list of tokens, which must not be empty, with the mean of their last hidden states. */
  async *meanStates(lists: readonly (readonly number[])[]): AsyncGenerator<Progress> {
    const { width } = this.signature;
    // With one more token to predict, each token's row is that of a prediction.
    const sequences = lists.map((tokens) => ({ tokens: [...tokens, 0], firstScored: 1 }));
    const passes = pack(sequences, this.runtime.passTokens);
    const means = lists.map(() => ({ vector: range(width).fill(0), added: 0 }));
    const cache = new Cache(this.runtime, this.signature);
    try {
      for (const [index, pass] of passes.entries()) {
        const completed = new Map<number, number[]>();
        const { states } = await this.run({ ...pass, predictions: [], wantsStates: true }, cache);
        for (const { row, sequence } of pass.predictions) {
          const [mean, { length }] = [means[sequence]!, lists[sequence]!];
          for (let channel = 0; channel < width; channel++) {
            mean.vector[channel]! += states[row * width + channel]! / length;
          }
          if (++mean.added === length) completed.set(sequence, mean.vector);
        }
        yield { completed, share: (index + 1) / passes.length };
      }
    } finally {
      cache.dispose();
    }
  }

  /** Completes each generation with its tokens. In a prompt, `FIRST_VECTOR + n` stands for the nth of `vectors`. */
  async *generate(generations: readonly Generation[], vectors: readonly Float32Array[] = []): AsyncGenerator<Progress> {
    const { passTokens, answersAtOnce, extraCacheBytes } = this.runtime;
    const slotBytes = 4 * sum(this.signature.caches.map(({ heads, width }) => heads * width));
    const limits = { passTokens, answersAtOnce, extraSlots: extraCacheBytes / slotBytes };
    const cache = new Cache(this.runtime, this.signature);
    try {
      yield* generateAll(generations, limits, async (pass) => (await this.run(pass, cache, vectors)).chosen);
    } finally {
      cache.dispose();
    }
  }

  close(): Promise<void> {
    return this.session.release();
  }

  /** Leaves the next pass's cache in `cache`. */
  private async run(pass: Pass, cache: Cache, vectors: readonly Float32Array[] = []): Promise<Outcome> {
    const { columns, feeds, update } = cache.use(pass);
    const ofPass = feedsFor(this.runtime.ort, this.signature, pass, columns, vectors);
    const outputs = await this.session.run({ ...ofPass, ...feeds });
    update(outputs);
    this.runtime.checkHealth?.();
    return readSummary(outputs.summary!.data as Float32Array, this.signature.headSlices.length, pass);
  }
}
