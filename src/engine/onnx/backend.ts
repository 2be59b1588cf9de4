/** The ONNX backend. It compiles a list of operations to a graph, which onnxruntime runs on a GPU or a CPU. */
import type { InferenceSession, Tensor } from 'onnxruntime-web';
import { sum } from '../../common/numbers';
import { ofKind, weightsIn, type Operation } from '../../models/architectures/operations';
import { valuesIn } from '../../models/weights/safetensors';
import type { Context, Decoder, LoadedVisionPart, Pass, Plan, Variant } from '../backend';
import { loadAll } from '../weights/matrices';
import { Angles } from './angles';
import { isFusable } from './attention';
import { cacheNames, TwoPartCache } from './cache';
import { compile } from './compiler';
import { holdingNames, TapCache } from './convolution';
import { RECURRENT_PASS_TOKENS, recurrenceFeeds } from './recurrence';
import { feedsFor, type OrtModule } from './feeds';
import { GpuCache } from './gpu-cache';
import { rowFeeds } from './rows';
import type { Signature } from './signature';
import { readSummary } from './summary';

export interface OrtSettings {
  ort: OrtModule;
  sessionOptions: InferenceSession.SessionOptions;
  passTokens: number;
  /** A model whose weights fit in this many bytes as float32 is held dequantized. */
  dequantizedBytes: number;
  /** The GPU that onnxruntime runs on, once it has a session. */
  gpu?(): GPUDevice;
  /** Rejects with any fault that the device did not report through onnxruntime. Call it before trusting an output. */
  checkHealth?(): Promise<void>;
}

export function variantFor(this: OrtSettings, operations: Operation[]): Variant {
  return {
    isDequantized: 4 * sum(weightsIn(operations).map(({ shape }) => valuesIn(shape))) <= this.dequantizedBytes,
    // On a CPU the fused operator is the slower one.
    isFused: this.gpu !== undefined && isFusable(operations),
  };
}

async function load(
  settings: OrtSettings,
  plan: Plan,
  onShare?: (share: number) => void,
): Promise<Variant & { session: InferenceSession; signature: Signature }> {
  const variant = plan.variant ?? variantFor.call(settings, plan.operations);
  const { graph, signature, loads } = compile(plan, variant, settings.gpu !== undefined);
  await loadAll(loads, onShare);
  const isDecoder = plan.operations.at(-1)!.kind === 'logits';
  const outputs = ['summary', ...cacheNames(signature, 'present'), ...holdingNames(signature)];
  const onGpu = outputs.map((name) => [name, 'gpu-buffer'] as const);
  const session = await settings.ort.InferenceSession.create(graph.encode(), {
    ...settings.sessionOptions,
    externalData: graph.externalData,
    logSeverityLevel: 3,
    // Every pass has another shape, so a memory pattern planned for one would serve no other.
    enableMemPattern: false,
    ...(settings.gpu && isDecoder && { preferredOutputLocation: Object.fromEntries(onGpu) }),
  });
  // The session has its own copy, and onnxruntime may hold on to the options.
  graph.externalData.length = 0;
  return { ...variant, session, signature };
}

export async function loadDecoder(this: OrtSettings, plan: Plan, onShare?: (share: number) => void): Promise<Decoder> {
  const { ort, gpu } = this;
  const { session, signature, isFused } = await load(this, plan, onShare);
  const angles = new Angles(ort, gpu, signature.ropes);
  const isRecurrent = ofKind(plan.operations, 'recur').length > 0;

  const newContext = (vectors: readonly Float32Array[] = []): Context => {
    const cache = isFused ? new GpuCache(ort, gpu!(), signature) : new TwoPartCache(ort, this.passTokens, signature);
    const taps = new TapCache(ort, signature);

    /** On a GPU this only queues the work, and its readback behind it. */
    async function submit(pass: Pass): Promise<{ summary: Promise<Tensor.DataType> }> {
      const { columns, feeds, fetches, update } = cache.use(pass);
      const tapped = taps.use(pass);
      // RotaryEmbedding also wants as many rows as there are tokens.
      const tables = angles.upTo(Math.max(pass.tokens.length, 1 + Math.max(...pass.positions)));
      const all = { ...feedsFor(ort, signature, pass, columns, vectors), ...tables, ...feeds, ...tapped.feeds };
      if (isRecurrent) Object.assign(all, recurrenceFeeds(ort, pass, columns));
      Object.assign(all, rowFeeds(ort, plan.operations, signature.ropes, pass, pass.tokens.length, columns.count));
      const taken = Object.fromEntries(session.inputNames.map((name) => [name, all[name]!]));
      const results = await session.run(taken, { ...fetches, ...tapped.fetches, summary: null });
      update(results);
      tapped.update(results);
      return { summary: results.summary!.getData(true) };
    }

    let submitted: Promise<unknown> = Promise.resolve();
    return {
      run: async (pass) => {
        const turn = submitted.then(() => submit(pass));
        submitted = turn;
        const summary = await (await turn).summary;
        await this.checkHealth?.();
        return readSummary(summary as Float32Array, signature, pass);
      },
      free() {
        cache.free();
        taps.free();
      },
    };
  };

  function close(): Promise<void> {
    angles.free();
    return session.release();
  }

  return {
    isPipelined: gpu !== undefined,
    passTokens: isRecurrent ? RECURRENT_PASS_TOKENS : undefined,
    newContext,
    close,
  };
}

export async function loadVisionPart(this: OrtSettings, plan: Plan): Promise<LoadedVisionPart> {
  const { session, signature } = await load(this, plan);
  return {
    run: async (values, details = {}) => {
      const rows = values.length / signature.width;
      const all = rowFeeds(this.ort, plan.operations, signature.ropes, details, rows);
      all.vectors = new this.ort.Tensor('float32', values, [rows, signature.width]);
      const { emitted } = await session.run(Object.fromEntries(session.inputNames.map((name) => [name, all[name]!])));
      await this.checkHealth?.();
      return emitted!.data as Float32Array;
    },
    close: () => session.release(),
  };
}
