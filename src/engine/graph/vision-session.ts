/** A tower's or a connector's graph, loaded on a device. It takes one tile at a time, which bounds its memory. */
import type { Precision } from '../../requests/engine';
import type { VisionPart } from '../architectures/net';
import { shapesIn } from '../architectures/shapes';
import type { Runtime } from '../runtime';
import type { Weights } from '../weights/weights';
import { allFinite } from '../weights/widen';
import { bytesAsFloats, loadNet } from './load';
import { OnnxVisionNet } from './onnx-vision-net';

export interface VisionSession {
  /** `vectors` has a row for each patch. */
  run(vectors: Float32Array): Promise<Float32Array>;
  close(): Promise<void>;
}

/** A tile has so many patches that expanding the weights for each pass costs little, so WASM saves the memory. */
export function isHeldExpanded(runtime: Runtime, part: VisionPart): boolean {
  return bytesAsFloats(shapesIn(part.describe)) <= runtime.expandableBytes;
}

export async function openVisionSession(
  runtime: Runtime,
  part: VisionPart,
  weights: Weights,
  precision: Precision,
): Promise<VisionSession> {
  const storage = { precision, isExpanded: isHeldExpanded(runtime, part) };
  const net = new OnnxVisionNet(storage, runtime.device.kind === 'webgpu');
  part.describe(net);
  const session = await loadNet(runtime, net, weights);
  const { width } = net.signature;
  return {
    async run(values) {
      const vectors = new runtime.ort.Tensor('float32', values, [values.length / width, width]);
      const emitted = (await session.run({ vectors })).emitted!.data as Float32Array;
      runtime.checkHealth?.();
      if (!allFinite(emitted)) throw new Error('the model gave a vector for an image that is not a number');
      return emitted;
    },
    close: () => session.release(),
  };
}
