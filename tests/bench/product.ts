/** One matrix product as an ONNX graph, and the most that the native runtime reaches on one. */
import { randomFillSync } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { OnnxGraph } from '../../src/engine/onnx/onnx';
import { nativeOrt } from '../../src/engine/runtime/runtime-node';
import { BLOCK, blocksIn } from '../../src/engine/weights/quantization';

const PEAK_SIDE = 2048;
const PEAK_TRIES = 20;

const randomValues = (length: number) => Float32Array.from({ length }, () => Math.random() - 0.5);

/** `x` of so many columns times constant weights gives `y` of so many. */
export function productGraph(columns: number, width: number, precision: 'f32' | 'q8') {
  const graph = new OnnxGraph();
  const x = graph.input('x', 'float32', ['rows', columns]);
  if (precision === 'f32') {
    graph.output('y', 'MatMul', [x, graph.constant('float32', [columns, width], randomValues(columns * width))]);
  } else {
    const blocks = width * blocksIn(columns);
    const rounded = [
      graph.constant('uint8', [width, blocksIn(columns), BLOCK], randomFillSync(new Uint8Array(blocks * BLOCK))),
      graph.constant('float32', [width, blocksIn(columns)], randomValues(blocks)),
    ];
    const attributes = { K: columns, N: width, bits: 8, block_size: BLOCK, accuracy_level: 0 };
    graph.output('y', 'com.microsoft.MatMulNBits', [x, ...rounded], attributes);
  }
  return { model: graph.encode(), externalData: graph.externalData };
}

/** GFLOP/s of onnxruntime-node on a large float32 product, with every core: the best of many tries. */
export async function nativePeak() {
  const { InferenceSession, Tensor } = await nativeOrt();
  const { model, externalData } = productGraph(PEAK_SIDE, PEAK_SIDE, 'f32');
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
