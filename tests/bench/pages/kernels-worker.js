/** Bundled with the engine's source. It is its own helper too. */
import { modelOf } from '../../../src/models/architectures/architectures';
import { recordDecoder } from '../../../src/models/architectures/net';
import { shapesOf } from '../../../src/models/architectures/shapes';
import { help } from '../../../src/engine/wasm/helper';
import { Kernel } from '../../../src/engine/wasm/kernels/protocol';
import { fastestMachine } from '../../../src/engine/wasm/machine';
import { Matrix, pack, packedRowBytes, strideOf, writeRows } from '../../../src/engine/wasm/matrix';
import { wasmRuntime } from '../../../src/engine/runtime/runtime';
import { ModelSession } from '../../../src/engine/session';
import { randomValues, rateOf } from './rate.js';

/** Products a second, the packing of the input included. */
function product(machine, { rows, columns, width, bits }) {
  const matrix = new Matrix(machine, { rows: width, columns, bits }).fill(randomValues(width * columns));
  const [x, packed, out] = [strideOf(columns), packedRowBytes(columns, bits), strideOf(width)].map(
    (bytes) => machine.heap.allocate(rows * bytes).address,
  );
  writeRows(machine, randomValues(rows * columns), columns, x);
  return rateOf(() => {
    pack(machine, x, rows, columns, bits, packed);
    matrix.multiply(packed, rows, out);
  });
}

/** Seconds by kernel, of scoring random documents with random weights. */
async function profile(machine, { config, precision, documents, tokens }) {
  const model = modelOf(config);
  const headModule = model.head.embedding;
  const [shapes, noise] = [shapesOf(model, headModule), randomValues(2 ** 22).map((value) => value / 10)];
  const weights = async (name, first, end) => noise.slice(0, (end - first) * (shapes.get(name)[1] ?? 1));
  const session = await ModelSession.open(wasmRuntime(machine), {
    operations: recordDecoder(model, headModule),
    precision,
    weights,
  });
  const randomToken = () => Math.floor(Math.random() * model.vocabulary);
  const score = (length) =>
    Array.fromAsync(
      session.score(
        Array.from({ length }, () => ({ tokens: Array.from({ length: tokens + 1 }, randomToken), firstScored: 1 })),
      ),
    );
  await score(1);

  const [seconds, run] = [{}, machine.run.bind(machine)];
  machine.run = (kernel, ...given) => {
    const started = performance.now();
    run(kernel, ...given);
    seconds[Kernel[kernel]] = (seconds[Kernel[kernel]] ?? 0) + (performance.now() - started) / 1000;
  };
  const started = performance.now();
  await score(documents);
  return { seconds, total: (performance.now() - started) / 1000 };
}

const startHelper = (order) =>
  new Promise((onmessage) =>
    Object.assign(new Worker(import.meta.url, { type: 'module' }), { onmessage }).postMessage(order),
  );

self.onmessage = ({ data: order }) => {
  if (order.helper) {
    postMessage('started');
    return help(order);
  }
  // A rejection would not reach the page.
  fastestMachine()
    .withThreads(order.threads, startHelper)
    .then((machine) => (order.config ? profile : product)(machine, order))
    .then(postMessage, reportError);
};
