/** What the ONNX backend must know about onnxruntime and its device. */
import type { InferenceSession, Tensor } from 'onnxruntime-web';
import type { OrtModule } from './feeds';
import { bufferWith } from './gpu-buffers';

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

/** A tensor that many passes read, and that is uploaded only once. A GPU must have a session by now. */
export async function onDevice({ ort, gpu }: OrtSettings, values: Float32Array, dims: number[]): Promise<Tensor> {
  if (!gpu) return new ort.Tensor('float32', values, dims);
  const buffer = bufferWith(gpu(), values);
  return ort.Tensor.fromGpuBuffer(buffer, { dataType: 'float32', dims, dispose: () => buffer.destroy() });
}
