/** Puts a net that was described on the device. */
import type { InferenceSession } from 'onnxruntime-web';
import { sum } from '../../numbers';
import type { OrtRuntime } from '../runtime';
import { valuesIn } from '../weights/safetensors';
import type { Weights } from '../weights/weights';
import type { OnnxNet } from './onnx-net';

export const bytesAsFloats = (shapes: ReadonlyMap<string, number[]>): number =>
  4 * sum([...shapes.values()].map(valuesIn));

export async function loadNet(
  runtime: OrtRuntime,
  net: OnnxNet,
  weights: Weights,
  onShare: (share: number) => void = () => {},
): Promise<InferenceSession> {
  await net.load(weights, onShare);
  const onDevice = net.signature.caches.map((_, index) => [`present${index}`, 'gpu-buffer'] as const);
  const session = await runtime.ort.InferenceSession.create(net.graph.encode(), {
    ...runtime.sessionOptions,
    externalData: net.graph.externalData,
    logSeverityLevel: 3,
    // A decoder's every pass has another shape, so a pattern planned for one would serve no other.
    enableMemPattern: false,
    ...(runtime.device.kind === 'webgpu' && { preferredOutputLocation: Object.fromEntries(onDevice) }),
  });
  // The session has its own copy, and onnxruntime may hold on to the options.
  net.graph.externalData.length = 0;
  return session;
}
