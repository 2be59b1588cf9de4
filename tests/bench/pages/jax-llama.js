/** A Llama with random frozen weights and LoRA factors on every linear layer, in jax-js. */
import { grad, jit, lax, nn, numpy as np, tree } from '/files/node_modules/@jax-js/jax/dist/index.js';

const range = (length) => Array.from({ length }, (_, index) => index);

function filled(shape, valueAt) {
  const values = new Float32Array(shape.reduce((a, b) => a * b));
  for (let index = 0; index < values.length; index++) values[index] = valueAt(index);
  return np.array(values, { shape });
}

const random = (outputs, inputs) => filled([outputs, inputs], () => (2 * Math.random() - 1) / Math.sqrt(inputs));

export function randomLlama({ width, inner, heads, keyValueHeads, layers, vocabulary, tokens, rank }) {
  const size = width / heads;
  const shared = keyValueHeads * size;
  const linears = Object.entries({
    query: [width, width],
    key: [width, shared],
    value: [width, shared],
    output: [width, width],
    gate: [width, inner],
    up: [width, inner],
    down: [inner, width],
  });
  const perLinear = (make) => Object.fromEntries(linears.map(([name, sides]) => [name, make(...sides)]));
  const gain = () => filled([width], () => 0.5 + Math.random());
  const angle = (index) => Math.floor(index / size) * 10_000 ** ((-2 * (index % (size / 2))) / size);
  const ids = range(tokens + 1).map(() => Math.floor(Math.random() * vocabulary));
  const frozen = {
    embedding: random(vocabulary, width),
    blocks: range(layers).map(() => ({
      weights: perLinear((inputs, outputs) => random(outputs, inputs)),
      gains: [gain(), gain()],
    })),
    gain: gain(),
    positions: {
      cos: filled([tokens, 1, 2, size / 2], (index) => Math.cos(angle(index))),
      sin: filled([tokens, 1, 2, size / 2], (index) => Math.sin(angle(index)) * (index % size < size / 2 ? -1 : 1)),
    },
    inputs: np.array(ids.slice(0, -1), { dtype: np.int32 }),
    targets: np.array(ids.slice(-Math.floor(tokens / 2)), { dtype: np.int32 }),
  };
  const factors = range(layers).map(() =>
    perLinear((inputs, outputs) => [random(rank, inputs), filled([rank, outputs], () => (Math.random() - 0.5) / 10)]),
  );
  return { factors, frozen };
}

/** Under `grad`, `matmul` would copy the weight, transposed, in every step. */
const project = (x, weight) => np.vecdot(np.expandDims(x, 1), weight);

function rmsNorm(x, gain) {
  const squares = np.square(x.ref).mean(-1, { keepdims: true });
  return x.mul(np.reciprocal(np.sqrt(squares.add(1e-5)))).mul(gain);
}

function rope(x, cos, sin) {
  const { shape } = x;
  const halves = x.reshape([shape[0], -1, ...cos.shape.slice(2)]);
  return halves.ref.mul(cos).add(np.flip(halves, 2).mul(sin)).reshape(shape);
}

function attention(query, key, value, { cos, sin }) {
  const [tokens, size] = [query.shape[0], 2 * cos.shape[3]];
  const [q, k, v] = [rope(query, cos.ref, sin.ref), rope(key, cos, sin), value].map((x) =>
    x.reshape([tokens, -1, size]),
  );
  return nn.dotProductAttention(q, k, v, { isCausal: true }).reshape([tokens, -1]);
}

function block(x, factors, { weights, gains }, positions) {
  const linear = (name, input) => {
    const [a, b] = factors[name];
    return project(input.ref, weights[name]).add(np.matmul(project(input, a), b));
  };
  const h = rmsNorm(x.ref, gains[0]);
  const heard = attention(linear('query', h.ref), linear('key', h.ref), linear('value', h), positions);
  const attended = x.add(linear('output', heard));
  const m = rmsNorm(attended.ref, gains[1]);
  return attended.add(linear('down', nn.silu(linear('gate', m.ref)).mul(linear('up', m))));
}

/**
 * Gives a number with the gradient of the targets' mean cross-entropy, and that mean itself.
 * The head's slope is written out, because the one that `grad` derives is 20 times slower: it misses the SIMD kernels.
 */
function loss(factors, { embedding, blocks, gain, positions }, inputs, targets) {
  let x = embedding.ref.slice(inputs);
  for (const [index, frozen] of blocks.entries()) x = block(x, factors[index], frozen, tree.ref(positions));
  tree.dispose(positions);
  const last = rmsNorm(x.slice([x.shape[0] - targets.shape[0]]), gain);
  const logits = project(lax.stopGradient(last.ref), embedding.ref);
  const right = embedding.ref.slice(targets);
  const value = nn.logsumexp(logits.ref, -1).sub(np.vecdot(last.ref, right.ref)).mean();
  const slope = np.matmul(nn.softmax(logits), embedding).sub(right);
  return [np.vecdot(last, lax.stopGradient(slope)).mean(), value];
}

/**
 * The weights' gradient is asked for and dropped, so `jit` never computes it.
 * As a second argument they would be copied in every step, and in a closure each would get a twin of zeros.
 */
export const gradientAndLoss = jit((factors, { inputs, targets, ...weights }) => {
  const derived = grad((at) => loss(...at, inputs, targets), { hasAux: true });
  const [[gradient, unused], value] = derived([factors, weights]);
  tree.dispose(unused);
  return [gradient, value];
});
