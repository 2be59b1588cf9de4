import type { StartHelper } from '../src/engine/wasm/helper';

export const startHelper: StartHelper = (order) =>
  new Promise((resolve, reject) => {
    const worker = new Worker(new URL('./kernel.worker.ts', import.meta.url), { type: 'module' });
    worker.onmessage = resolve;
    worker.onerror = () => reject(new Error('one of its threads could not start'));
    worker.postMessage(order);
  });
