/** One gradient of a Llama's LoRA factors in jax-js. It runs in Chromium, since jax-js has no threads in Node. */
import { median } from '../../src/common/numbers';
import { inIsolatedPage } from './isolated-page';
import { prepared } from './prepared';

export type StepShape = Record<
  'width' | 'inner' | 'heads' | 'keyValueHeads' | 'layers' | 'vocabulary' | 'tokens' | 'rank',
  number
>;

/**
 * `seconds` is the better of one thread and all, because a small model loses more to the workers' messages than it gains.
 * `compileSeconds` is how much longer the first step takes. `peakBytes` counts the WASM memory alone.
 */
export async function jaxStep(shape: StepShape) {
  const { alone, onWorkers, peakBytes } = await inIsolatedPage('jax.js', shape, await prepared('jax-js'));
  const [oneThread, allThreads] = [median(alone.times), median(onWorkers.times)];
  const compileSeconds = alone.first - oneThread;
  return { seconds: Math.min(oneThread, allThreads), oneThread, allThreads, compileSeconds, peakBytes };
}
