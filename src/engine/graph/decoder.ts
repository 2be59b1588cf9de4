/** A decoder as a graph in onnxruntime. */
import { sum } from '../../numbers';
import { shapesIn } from '../architectures/shapes';
import type { DecoderPlan, LoadedDecoder, Series } from '../loaded';
import type { OrtRuntime } from '../runtime';
import { Cache } from './cache';
import { feedsFor } from './feeds';
import { bytesAsFloats, loadNet } from './load';
import { OnnxNet } from './onnx-net';
import { readSummary } from './summary';

export function fitsExpanded(
  runtime: OrtRuntime,
  { model, headModule }: Pick<DecoderPlan, 'model' | 'headModule'>,
): boolean {
  return bytesAsFloats(shapesIn((net) => model.describe(net, headModule))) <= runtime.expandableBytes;
}

export async function loadGraphDecoder(
  runtime: OrtRuntime,
  plan: DecoderPlan,
  onShare?: (share: number) => void,
): Promise<LoadedDecoder> {
  const net = new OnnxNet({ precision: plan.precision, isExpanded: fitsExpanded(runtime, plan) });
  plan.model.describe(net, plan.headModule);
  const session = await loadNet(runtime, net, plan.weights, onShare);
  const { signature } = net;

  function begin(vectors: readonly Float32Array[] = []): Series {
    const cache = new Cache(runtime, signature);
    return {
      async run(pass) {
        const { columns, feeds, update } = cache.use(pass);
        const outputs = await session.run({ ...feedsFor(runtime.ort, signature, pass, columns, vectors), ...feeds });
        update(outputs);
        runtime.checkHealth?.();
        return readSummary(outputs.summary!.data as Float32Array, signature.headSlices.length, pass);
      },
      end: () => cache.dispose(),
    };
  }

  const slotBytes = 4 * sum(signature.caches.map(({ heads, width }) => heads * width));
  return { width: signature.width, slotBytes, begin, close: () => session.release() };
}
