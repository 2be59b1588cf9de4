/** The first message opens a product's graph, and the second times it. */
import { env, InferenceSession, Tensor } from '/node_modules/onnxruntime-web/dist/ort.wasm.min.mjs';
import { randomValues, rateOf } from './rate.js';

async function open({ threads, weights, rows, columns }) {
  env.wasm.numThreads = threads;
  const externalData = weights.map((path) => ({ path, data: `/files/${path}` }));
  const session = await InferenceSession.create('/files/model.onnx', { externalData });
  const x = new Tensor('float32', randomValues(rows * columns), [rows, columns]);
  return () => session.run({ x });
}

let multiply;
self.onmessage = async ({ data: order }) => {
  try {
    if (multiply) return postMessage(await rateOf(multiply));
    multiply = await open(order);
    postMessage('ready');
  } catch (error) {
    // A rejection would not reach the page.
    reportError(error);
  }
};
