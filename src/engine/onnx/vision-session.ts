/** A tower's or a connector's graph in onnxruntime. */
import type { Precision } from '../../requests/engine';
import type { VisionPart } from '../../models/architectures/net';
import { shapesIn } from '../../models/architectures/shapes';
import { notANumber } from '../faults';
import type { LoadedVisionPart } from '../loaded';
import type { OrtRuntime } from '../runtime/runtime';
import type { Weights } from '../../models/weights/weights';
import { allFinite } from '../../models/weights/widen';
import { bytesAsFloats, loadNet } from './load';
import { OnnxVisionNet } from './onnx-vision-net';

export function isHeldExpanded(runtime: OrtRuntime, part: VisionPart): boolean {
  return bytesAsFloats(shapesIn(part.describe)) <= runtime.expandableBytes;
}

export async function openVisionSession(
  runtime: OrtRuntime,
  part: VisionPart,
  weights: Weights,
  precision: Precision,
): Promise<LoadedVisionPart> {
  const isOnGpu = runtime.gpu !== undefined;
  const net = new OnnxVisionNet({ precision, isExpanded: isHeldExpanded(runtime, part), isOnGpu });
  part.describe(net);
  const session = await loadNet(runtime, net, weights);
  const { width } = net;
  return {
    async run(values) {
      const vectors = new runtime.ort.Tensor('float32', values, [values.length / width, width]);
      const emitted = (await session.run({ vectors })).emitted!.data as Float32Array;
      await runtime.checkHealth?.();
      if (!allFinite(emitted)) throw notANumber('a vector for an image');
      return emitted;
    },
    close: () => session.release(),
  };
}
