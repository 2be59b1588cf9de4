/** Times each call of a WASM kernel on the thread that hands out the work. It must run before the engine starts. */

/** Gives milliseconds by kernel, which grow as the kernels run. */
export function timeKernels() {
  const times = new Map();
  WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
    construct(Instance, given) {
      const instance = new Instance(...given);
      const { exports } = instance;
      if (!exports.giveUp) return instance;
      function run(kernel, ...rest) {
        const started = performance.now();
        const isDone = exports.run(kernel, ...rest);
        times.set(kernel, (times.get(kernel) ?? 0) + performance.now() - started);
        return isDone;
      }
      return { exports: { ...exports, run } };
    },
  });
  return times;
}

/** A worker is ended without warning, so it reports often. */
export function broadcastKernels() {
  const [times, channel] = [timeKernels(), new BroadcastChannel('kernels')];
  setInterval(() => {
    if (times.size > 0) channel.postMessage([...times]);
    times.clear();
  }, 50);
}
