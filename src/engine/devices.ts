/** Loads a net with the implementation that the runtime has: our own kernels, or a graph in onnxruntime. */
import type { Precision } from '../requests/engine';
import type { VisionPart } from '../models/architectures/net';
import { loadKernelDecoder } from './wasm/decoder';
import { loadKernelVisionPart } from './wasm/vision-part';
import { loadGraphDecoder } from './onnx/decoder';
import { openVisionSession } from './onnx/vision-session';
import type { DecoderPlan, LoadedDecoder, LoadedVisionPart } from './loaded';
import type { Runtime } from './runtime/runtime';
import type { Weights } from '../models/weights/weights';

export function loadDecoder(
  runtime: Runtime,
  plan: DecoderPlan,
  onShare?: (share: number) => void,
): Promise<LoadedDecoder> {
  return 'machine' in runtime
    ? loadKernelDecoder(runtime.machine, plan, onShare)
    : loadGraphDecoder(runtime, plan, onShare);
}

export function loadVisionPart(
  runtime: Runtime,
  part: VisionPart,
  weights: Weights,
  precision: Precision,
): Promise<LoadedVisionPart> {
  return 'machine' in runtime
    ? loadKernelVisionPart(runtime.machine, part, weights, precision)
    : openVisionSession(runtime, part, weights, precision);
}
