/** Puts a net that was described on the device. */
import type { InferenceSession } from 'onnxruntime-web';
import { sum } from '../../common/numbers';
import type { OrtRuntime } from '../runtime/runtime';
import { loadAll } from '../weights/loading';
import { valuesIn } from '../../models/weights/safetensors';
import type { Weights } from '../../models/weights/weights';
import type { OnnxLayers } from './onnx-layers';

export const bytesAsFloats = (shapes: ReadonlyMap<string, number[]>): number =>
  4 * sum([...shapes.values()].map(valuesIn));

/** On a GPU, the outputs named in `staying` are not read back. */
export async function loadNet(
  runtime: OrtRuntime,
  net: OnnxLayers,
  weights: Weights,
  onShare: (share: number) => void = () => {},
  staying: readonly string[] = [],
): Promise<InferenceSession> {
  await loadAll(net.loads.splice(0), weights, onShare);
  const onDevice = staying.map((name) => [name, 'gpu-buffer'] as const);
  const session = await runtime.ort.InferenceSession.create(net.graph.encode(), {
    ...runtime.sessionOptions,
    externalData: net.graph.externalData,
    logSeverityLevel: 3,
    // A decoder's every pass has another shape, so a pattern planned for one would serve no other.
    enableMemPattern: false,
    ...(runtime.gpu && { preferredOutputLocation: Object.fromEntries(onDevice) }),
  });
  // The session has its own copy, and onnxruntime may hold on to the options.
  net.graph.externalData.length = 0;
  return session;
}
