/** A model's graph, loaded on a device. It knows tokens, and no text. */
import type { InferenceSession } from 'onnxruntime-web';
import { sum } from '../../numbers';
import type { Precision } from '../../requests/engine';
import type { Model } from '../architectures/net';
import { shapesOf } from '../architectures/shapes';
import { generateAll, type Generation, type Progress } from '../batching';
import { pack, type Pass, type Sequence } from '../packing';
import type { Runtime } from '../runtime';
import { valuesIn } from '../weights/safetensors';
import type { Weights } from '../weights/weights';
import { Cache } from './cache';
import { feedsFor } from './feeds';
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
  return 4 * sum([...shapesOf(model, headModule).values()].map(valuesIn)) <= limit;
}

export class ModelSession {
  private constructor(
    private readonly runtime: Runtime,
    private readonly session: InferenceSession,
    private readonly signature: Signature,
  ) {}

  static async open(
    runtime: Runtime,
    plan: SessionPlan,
    onShare: (share: number) => void = () => {},
  ): Promise<ModelSession> {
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
    return new ModelSession(runtime, session, net.signature);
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

  /** Completes each generation with its tokens. */
  async *generate(generations: readonly Generation[]): AsyncGenerator<Progress> {
    const { passTokens, answersAtOnce, extraCacheBytes } = this.runtime;
    const slotBytes = 4 * sum(this.signature.caches.map(({ heads, width }) => heads * width));
    const limits = { passTokens, answersAtOnce, extraSlots: extraCacheBytes / slotBytes };
    const cache = new Cache(this.runtime, this.signature);
    try {
      yield* generateAll(generations, limits, async (pass) => (await this.run(pass, cache)).chosen);
    } finally {
      cache.dispose();
    }
  }

  close(): Promise<void> {
    return this.session.release();
  }

  /** Leaves the next pass's cache in `cache`. */
  private async run(pass: Pass, cache: Cache): Promise<Outcome> {
    const { columns, feeds, update } = cache.use(pass);
    const outputs = await this.session.run({ ...feedsFor(this.runtime.ort, this.signature, pass, columns), ...feeds });
    update(outputs);
    this.runtime.checkHealth?.();
    return readSummary(outputs.summary!.data as Float32Array, this.signature.headSlices.length, pass);
  }
}
