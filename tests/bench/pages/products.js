/** Matrix products a second, by one runtime. */
import { randomValues, rateOf } from './rate.js';

const ask = (worker, order) =>
  new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message));
    worker.postMessage(order);
  });

const RUNTIMES = {
  async onnxruntime(order) {
    const workers = Array.from(
      { length: order.workers },
      () => new Worker('onnxruntime-worker.js', { type: 'module' }),
    );
    const askAll = () => Promise.all(workers.map((worker) => ask(worker, order)));
    // All are ready before any is timed, so that they compete for the cores throughout.
    await askAll();
    return (await askAll()).reduce((total, rate) => total + rate);
  },

  async jax({ rows, columns, width }) {
    const { defaultDevice, init, jit, numpy } = await import('@jax-js/jax');
    await init('wasm');
    defaultDevice('wasm');
    const matrix = (...shape) => numpy.array(randomValues(shape[0] * shape[1]), { shape });
    const [x, weights] = [matrix(rows, columns), matrix(columns, width)];
    const multiply = jit(numpy.matmul);
    // Reading the result waits for it, and onnxruntime copies its result out too.
    return rateOf(() => multiply(x.ref, weights.ref).data());
  },
};

export const measure = (order) => RUNTIMES[order.runtime](order);
