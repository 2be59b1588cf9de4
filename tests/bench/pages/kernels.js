/** The kernels wait for their threads, which only a worker may do. */
export const measure = (order) =>
  new Promise((resolve, reject) => {
    const worker = new Worker('/files/kernels-worker.js', { type: 'module' });
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message));
    worker.postMessage(order);
  });
