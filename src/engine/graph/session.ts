/** A model's scoring graph, loaded on a device. It knows tokens, and no text. */
import type { InferenceSession, Tensor } from 'onnxruntime-web';
import { sum } from '../../numbers';
import type { Precision } from '../../requests/engine';
import type { Model } from '../architectures/net';
import { shapesOf } from '../architectures/shapes';
import { pack, type Pass, type Sequence } from '../packing';
import type { Runtime } from '../runtime';
import { valuesIn } from '../weights/safetensors';
import type { Weights } from '../weights/weights';
import { feedsFor, logProbsFrom, SPARE_SLOTS } from './feeds';
import { OnnxNet, type Signature } from './onnx-net';

export interface SessionPlan {
  model: Model;
  headModule: string;
  weights: Weights;
  precision: Precision;
}

export interface PassResult {
  /** The sequences that this pass completed, with the log-probability of each scored token. */
  completed: Map<number, number[]>;
  /** The share of all passes that is done. */
  share: number;
}

export function fitsExpanded(
  runtime: Runtime,
  { model, headModule }: Pick<SessionPlan, 'model' | 'headModule'>,
): boolean {
  return 4 * sum([...shapesOf(model, headModule).values()].map(valuesIn)) <= runtime.expandableBytes;
}

export class ScoringSession {
  private constructor(
    private readonly runtime: Runtime,
    private readonly session: InferenceSession,
    private readonly signature: Signature,
  ) {}

  static async open(
    runtime: Runtime,
    plan: SessionPlan,
    onShare: (share: number) => void = () => {},
  ): Promise<ScoringSession> {
    const net = new OnnxNet({ precision: plan.precision, isExpanded: fitsExpanded(runtime, plan) });
    plan.model.describe(net, plan.headModule);
    await net.load(plan.weights, onShare);

    const onDevice = net.signature.caches.map((_, index) => [`present${index}`, 'gpu-buffer'] as const);
    const session = await runtime.ort.InferenceSession.create(net.graph.encode(), {
      ...runtime.sessionOptions,
      externalData: net.graph.externalData,
      logSeverityLevel: 3,
      // Every pass has another shape, so a pattern planned for one would serve no other.
      enableMemPattern: false,
      ...(runtime.device.kind === 'webgpu' && { preferredOutputLocation: Object.fromEntries(onDevice) }),
    });
    // The session has its own copy, and onnxruntime may hold on to the options.
    net.graph.externalData.length = 0;
    return new ScoringSession(runtime, session, net.signature);
  }

  /** Every sequence must have a token to score. */
  async *score(sequences: readonly Sequence[]): AsyncGenerator<PassResult> {
    const passes = pack(sequences, this.runtime.passTokens);
    const logProbs = sequences.map((): number[] => []);
    const cache = this.emptyCache();
    try {
      for (const [index, pass] of passes.entries()) {
        const completed = new Map<number, number[]>();
        (await this.run(pass, cache)).forEach((logProb, prediction) => {
          const { sequence } = pass.predictions[prediction]!;
          const { tokens, firstScored } = sequences[sequence]!;
          const soFar = logProbs[sequence]!;
          if (soFar.push(logProb) === tokens.length - firstScored) completed.set(sequence, soFar);
        });
        yield { completed, share: (index + 1) / passes.length };
      }
    } finally {
      cache.forEach((tensor) => tensor.dispose());
    }
  }

  close(): Promise<void> {
    return this.session.release();
  }

  private emptyCache(): Tensor[] {
    return this.signature.caches.map(({ heads, width }) => {
      const zeros = new Float32Array(heads * SPARE_SLOTS * width);
      return new this.runtime.ort.Tensor('float32', zeros, [heads, 1, SPARE_SLOTS, width]);
    });
  }

  /** Leaves the next pass's cache in `cache`. */
  private async run(pass: Pass, cache: Tensor[]): Promise<number[]> {
    const past = Object.fromEntries(cache.map((tensor, index) => [`past${index}`, tensor]));
    const outputs = await this.session.run({ ...feedsFor(this.runtime.ort, this.signature, pass), ...past });
    this.runtime.checkHealth?.();
    cache.forEach((tensor, index) => {
      tensor.dispose();
      cache[index] = outputs[`present${index}`]!;
    });
    const logProbs = logProbsFrom(outputs.summary!.data as Float32Array, this.signature, pass);
    if (!logProbs.every(Number.isFinite)) throw new Error('the model gave a likelihood that is not a number');
    return logProbs;
  }
}
