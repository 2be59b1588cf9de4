/** Times jax-js's gradient on its WASM device, and holds it to a finite difference. */
const TIMED_SECONDS = 2;
/** The finite difference moves the loss by about this much each way. */
const RISE = 0.01;

/** jax-js does not show its memory, so it is caught as the library loads. WASM memory never shrinks. */
let memory;
WebAssembly.Memory = new Proxy(WebAssembly.Memory, { construct: (Memory, [limits]) => (memory = new Memory(limits)) });
const { defaultDevice, numpy: np, tree } = await import('/files/node_modules/@jax-js/jax/dist/index.js');
const { gradientAndLoss, randomLlama } = await import('./jax-llama.js');
defaultDevice('wasm');

async function step(factors, frozen, read) {
  const started = performance.now();
  const values = [];
  for (const output of tree.leaves(gradientAndLoss(factors, tree.ref(frozen)))) values.push(await read(output));
  return { loss: values.pop()[0], gradient: values, seconds: (performance.now() - started) / 1000 };
}

/** The factors, moved so far along the gradient that the loss should rise by `rise`. */
function moved(factors, gradient, rise) {
  const squares = gradient.reduce((total, part) => part.reduce((sum, value) => sum + value ** 2, total), 0);
  const [leaves, structure] = tree.flatten(factors);
  const move = (leaf, slopes) => {
    const values = leaf.ref.dataSync().map((value, index) => value + (rise * slopes[index]) / squares);
    return np.array(values, { shape: leaf.shape });
  };
  return tree.unflatten(
    structure,
    leaves.map((leaf, index) => move(leaf, gradient[index])),
  );
}

async function timed({ factors, frozen }, read) {
  const { gradient, seconds: first } = await step(tree.ref(factors), frozen, read);
  const above = await step(moved(factors, gradient, RISE), frozen, read);
  const below = await step(moved(factors, gradient, -RISE), frozen, read);
  const ratio = (above.loss - below.loss) / (2 * RISE);
  if (!(Math.abs(ratio - 1) < 0.01))
    throw new Error(`The loss rises ${ratio} times as much as jax-js's gradient says.`);
  const times = [above.seconds, below.seconds];
  do times.push((await step(tree.ref(factors), frozen, read)).seconds);
  while (times.reduce((sum, seconds) => sum + seconds) < TIMED_SECONDS);
  return { first, times };
}

/** A read that blocks runs the kernels on this thread. One that waits runs them on a worker for each core. */
export async function measure(shape) {
  const model = randomLlama(shape);
  const alone = await timed(model, (array) => array.dataSync());
  const onWorkers = await timed(model, (array) => array.data());
  return { alone, onWorkers, peakBytes: memory.buffer.byteLength };
}
