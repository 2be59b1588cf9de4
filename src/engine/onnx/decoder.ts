/** A decoder as a graph in onnxruntime. */
import type { Tensor } from 'onnxruntime-web';
import { sum } from '../../common/numbers';
import { shapesIn } from '../../models/architectures/shapes';
import type { DecoderPlan, LoadedDecoder, Series } from '../loaded';
import type { Pass } from '../packing';
import type { OrtRuntime } from '../runtime/runtime';
import { Angles } from './angles';
import { survey } from './attention';
import { TwoPartCache } from './cache';
import { feedsFor } from './feeds';
import { GpuCache } from './gpu-cache';
import { bytesAsFloats, loadNet } from './load';
import { OnnxNet } from './onnx-net';
import { readSummary } from './summary';

export function fitsExpanded(
  runtime: OrtRuntime,
  { model, headModule }: Pick<DecoderPlan, 'model' | 'headModule'>,
): boolean {
  return bytesAsFloats(shapesIn((net) => model.describe(net, headModule))) <= runtime.expandableBytes;
}

/** On a CPU the fused operator is the slower one. */
export function fusesAttention(
  { gpu, writesAttentionOut }: OrtRuntime,
  { model, headModule }: Pick<DecoderPlan, 'model' | 'headModule'>,
): boolean {
  return gpu !== undefined && !writesAttentionOut && survey(model, headModule).isFusable;
}

export async function loadGraphDecoder(
  runtime: OrtRuntime,
  plan: DecoderPlan,
  onShare?: (share: number) => void,
): Promise<LoadedDecoder> {
  const { ort, gpu } = runtime;
  const isFused = fusesAttention(runtime, plan);
  const net = new OnnxNet({
    precision: plan.precision,
    isExpanded: fitsExpanded(runtime, plan),
    isOnGpu: gpu !== undefined,
    layers: survey(plan.model, plan.headModule).layers,
    fusesAttention: isFused,
  });
  plan.model.describe(net, plan.headModule);
  const { signature } = net;
  const outputs = ['summary', ...signature.caches.map((_, index) => `present${index}`)];
  const session = await loadNet(runtime, net, plan.weights, onShare, outputs);
  const angles = new Angles(runtime, signature.ropes);

  function begin(vectors: readonly Float32Array[] = []): Series {
    const cache = isFused ? new GpuCache(ort, gpu!(), signature) : new TwoPartCache(runtime, signature);

    /** On a GPU this only queues the work, and its readback behind it. */
    async function submit(pass: Pass): Promise<{ summary: Promise<Tensor.DataType> }> {
      const { columns, feeds, fetches, update } = cache.use(pass);
      // RotaryEmbedding also wants as many rows as there are tokens.
      const tables = angles.upTo(Math.max(pass.tokens.length, 1 + Math.max(...pass.positions)));
      const all = { ...feedsFor(ort, signature, pass, columns, vectors), ...tables, ...feeds };
      const taken = Object.fromEntries(session.inputNames.map((name) => [name, all[name]!]));
      const results = await session.run(taken, { ...fetches, summary: null });
      update(results);
      return { summary: results.summary!.getData(true) };
    }

    let submitted: Promise<unknown> = Promise.resolve();
    return {
      async run(pass) {
        const turn = submitted.then(() => submit(pass));
        submitted = turn;
        const summary = await (await turn).summary;
        await runtime.checkHealth?.();
        return readSummary(summary as Float32Array, signature, pass);
      },
      end: () => cache.dispose(),
    };
  }

  function close(): Promise<void> {
    angles.dispose();
    return session.release();
  }

  const slotBytes = 4 * sum(signature.caches.map(({ heads, width }) => heads * width));
  return { width: signature.width, slotBytes, overlaps: gpu !== undefined, begin, close };
}
