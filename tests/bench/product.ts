/** One matrix product as an ONNX graph, and the most that the native runtime reaches on one. */
import { availableParallelism } from 'node:os';
import { OnnxGraph } from '../../src/engine/onnx/onnx';
import { nativeOrt } from '../../src/engine/runtime/runtime-node';

const PEAK_SIDE = 2048;
const PEAK_TRIES = 20;

const randomValues = (length: number) => Float32Array.from({ length }, () => Math.random() - 0.5);

/** `x` times a square of constant weights gives `y`. */
function productGraph(side: number) {
  const graph = new OnnxGraph();
  const x = graph.input('x', 'float32', ['rows', side]);
  graph.output('y', 'MatMul', [x, graph.constant('float32', [side, side], randomValues(side * side))]);
  return { model: graph.encode(), externalData: graph.externalData };
}

/** GFLOP/s of onnxruntime-node on a large float32 product, with every core: the best of many tries. */
export async function nativePeak() {
  const { InferenceSession, Tensor } = await nativeOrt();
  const { model, externalData } = productGraph(PEAK_SIDE);
  const session = await InferenceSession.create(model, { externalData, intraOpNumThreads: availableParallelism() });
  const x = new Tensor('float32', randomValues(PEAK_SIDE ** 2), [PEAK_SIDE, PEAK_SIDE]);
  let fastestMs = Infinity;
  for (let attempt = 0; attempt < PEAK_TRIES; attempt++) {
    const started = performance.now();
    await session.run({ x });
    fastestMs = Math.min(fastestMs, performance.now() - started);
  }
  await session.release();
  return (2 * PEAK_SIDE ** 3) / fastestMs / 1e6;
}
