/** wllama reads each window as a prompt. It has no call that gives a prompt's likelihood, so it computes no head. */
import { Wllama } from '/files/wllama/node_modules/@wllama/wllama/esm/index.js';

export async function measure({ texts, setting }) {
  const wllama = new Wllama({ default: '/files/wllama/node_modules/@wllama/wllama/esm/wasm/wllama.wasm' });
  wllama.setCompat(null);
  const model = await (await fetch('/files/gguf/q8_0.gguf')).blob();
  // By default it takes only half of the cores.
  const fixed = { n_threads: navigator.hardwareConcurrency, n_gpu_layers: 0, n_ctx: 1024, n_parallel: 1 };
  await wllama.loadModel([model], { ...fixed, ...setting });
  const read = (prompt) => wllama.createCompletion({ prompt, max_tokens: 1, cache_prompt: false });
  // This gives the browser time to compile its loops well.
  await read(texts[0].slice(0, 150));
  let [tokens, seconds] = [0, 0];
  for (const text of texts) {
    const { timings } = await read(text);
    tokens += timings.prompt_n;
    seconds += timings.prompt_ms / 1000;
  }
  return { tokens, seconds, threads: wllama.getNumThreads() };
}
