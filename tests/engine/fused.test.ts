/** WASM's fused steps on random models and trees, against their plain form on onnxruntime. */
import { expect, test } from 'vitest';
import { range, scramble, sum } from '../../src/common/numbers';
import { TrainingSession } from '../../src/engine/gradients/session';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { wasmBackend } from '../../src/engine/wasm/backend';
import { fastestMachine } from '../../src/engine/wasm/machine';
import { modelOf } from '../../src/models/architectures/architectures';
import { recordDecoder } from '../../src/models/architectures/net';
import { ofKind, weightsIn } from '../../src/models/architectures/operations';
import { columnsOf } from '../../src/models/weights/weights';
import { byLayer, factorCount } from '../../src/requests/trainer';

const VOCABULARY = 37;

// It has one thread. An address beyond 2 GB is negative to any signed arithmetic.
const lone = fastestMachine();
lone.heap.allocate(2 ** 31);

const noise = (length, seed) => new Float32Array(length).map((_, at) => scramble(scramble(seed) + at) / 2 ** 33 - 0.25);
const lengthOf = (values) => Math.sqrt(sum(Array.from(values, (value) => value ** 2)));
const gapOf = (found, expected) => lengthOf(found.map((value, at) => value - expected[at])) / lengthOf(expected);

/** Mistral has the SiLU gate, and Gemma 2 has caps. Some widths are no multiples of four, so both forms mix. */
function randomCase(seed) {
  let turn = (seed + 1) << 16;
  const draw = (choices) => scramble(++turn) % choices;
  const oneOf = (...choices) => choices[draw(choices.length)];
  const keyHeads = oneOf(1, 2);
  const model = modelOf({
    ...(seed % 2 ? { model_type: 'mistral' } : { model_type: 'gemma2', attn_logit_softcapping: 0.5 }),
    hidden_size: oneOf(12, 20, 36, 22),
    intermediate_size: oneOf(8, 44, 19),
    head_dim: [8, 24, 40, 12, 6][seed % 5],
    query_pre_attn_scalar: 2,
    num_attention_heads: keyHeads * oneOf(1, 3),
    num_key_value_heads: keyHeads,
    num_hidden_layers: 2,
    sliding_window: oneOf(2, 6, 100),
    vocab_size: VOCABULARY,
  });
  const operations = recordDecoder(model, model.head.embedding);
  const shapes = new Map(weightsIn(operations).map(({ name, shape }) => [name, shape]));
  const weights = async (name, first, end) => {
    const shape = shapes.get(name);
    const values = noise((end - first) * columnsOf(shape), 100 * [...shapes.keys()].indexOf(name) + first);
    return shape.length === 1 ? values.map((value) => value + 1) : values;
  };
  const layers = ofKind(operations, 'linear').map(({ weight: { name }, width: outputs, inputs: [x] }) => {
    return { name, rank: oneOf(1, 4, 9), inputs: x.width, outputs };
  });
  // With few tokens to choose from, sequences share their starts, and some are the whole start of another.
  const randomSequence = () => {
    const tokens = range(2 + draw(oneOf(3, 20))).map((at) => draw(at < 3 ? 2 : VOCABULARY));
    return { tokens, firstScored: 1 + draw(tokens.length - 1), weight: 1 + draw(3) };
  };
  const batches = [5, 1, 200, 12].map((count) => range(count).map(randomSequence));
  return { plan: { operations, weights, precision: 'f32' }, layers, batches };
}

test.each(range(10))('random model %i has the plain gradients, and the same on any number of threads', async (seed) => {
  const { plan, layers, batches } = randomCase(seed);
  const factors = noise(factorCount(layers), seed);
  async function gradientsOn(backend, order) {
    const [session, found] = [new TrainingSession(backend, plan, layers), []];
    for (const place of order) found[place] = await session.gradient(factors, batches[place]);
    await session.close();
    return found;
  }
  const found = await gradientsOn(await nodeRuntime('wasm'), [0, 1, 2, 3]);
  // What an earlier pass left in memory must not count.
  expect(await gradientsOn(wasmBackend(lone), [2, 3, 1, 0])).toEqual(found);
  (await gradientsOn(await nodeRuntime('native'), [0, 1, 2, 3])).forEach(({ loss, gradient }, place) => {
    expect(found[place].loss / loss).toBeCloseTo(1, 4);
    expect(gapOf(found[place].gradient, gradient)).toBeLessThan(1e-4);
  });
});

test.each(['wasm', 'native'])('on %s, importance is the sum of the squared gradients of the matrices', async (kind) => {
  const { plan, layers: drawn, batches } = randomCase(1);
  // Where `down` is the identity, the gradient of `up` is that of the matrix.
  const layers = drawn.map((layer) => ({ ...layer, rank: layer.inputs }));
  const factors = noise(factorCount(layers), 0);
  for (const { rank, down } of byLayer(layers, factors).values())
    down.set(down.map((_, at) => Number(at % (rank + 1) === 0)));
  const session = new TrainingSession(await nodeRuntime(kind), plan, layers);
  const found = await session.importance(factors, [[[]], ...batches.map((sequences) => [sequences])]);
  const expected = new Float32Array(found.length);
  for (const sequences of batches) {
    const { gradient } = await session.gradient(factors, sequences);
    [...byLayer(layers, gradient).values()]
      .flatMap(({ up }) => [...up])
      .forEach((one, at) => (expected[at] += one ** 2));
  }
  await session.close();
  expect(gapOf(found, expected)).toBeLessThan(1e-4);
});
