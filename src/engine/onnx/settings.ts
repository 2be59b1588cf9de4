/** What the ONNX backend must know about onnxruntime and its device. */
import type { InferenceSession, Tensor } from 'onnxruntime-web';
import type { OrtModule } from './feeds';

/** A layer's keys and values, each as one batch of heads by columns by channels. */
export type Pair = readonly [keys: Tensor, values: Tensor];

/** Makes and moves tensors on onnxruntime's GPU. Whoever asks for a tensor disposes of it. */
export interface Gpu {
  upload(values: Float32Array, dims: number[]): Promise<Tensor>;
  zeros(dims: number[]): Promise<Tensor>;
  /** Set if a graph cannot leave an output on the GPU unless it is given a tensor to write into. */
  needsOutputs?: boolean;
  /** Copies `columns` of each move's first pair to the front of its second, one move after another. */
  gather(columns: readonly number[], moves: readonly [Pair, Pair][]): Promise<void>;
}

export interface OrtSettings {
  ort: OrtModule;
  sessionOptions: InferenceSession.SessionOptions;
  passTokens: number;
  /** A model whose weights fit in this many bytes as float32 is held dequantized. */
  dequantizedBytes: number;
  /** The GPU that onnxruntime runs on. It can be used once there is a session. */
  gpu?: Gpu;
  /** Rejects with any fault that the device did not report through onnxruntime. Call it before trusting an output. */
  checkHealth?(): Promise<void>;
}

/** A tensor that many passes read, and that is uploaded only once. A GPU must have a session by now. */
export async function onDevice({ ort, gpu }: OrtSettings, values: Float32Array, dims: number[]): Promise<Tensor> {
  return gpu ? gpu.upload(values, dims) : new ort.Tensor('float32', values, dims);
}
