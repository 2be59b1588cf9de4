/** One gradient of a LoRA on a Llama with random weights: Ebbline's own pass on each CPU backend, and jax-js. */
import { median, range, scramble, stopwatch } from '../../../src/common/numbers';
import { TrainingSession } from '../../../src/engine/gradients/session';
import { nodeRuntime } from '../../../src/engine/runtime/runtime-node';
import { modelOf } from '../../../src/models/architectures/architectures';
import { recordDecoder } from '../../../src/models/architectures/net';
import { ofKind, weightsIn } from '../../../src/models/architectures/operations';
import { columnsOf } from '../../../src/models/weights/weights';
import { factorCount } from '../../../src/requests/trainer';
import { printRows, threeDigits } from '../figures';
import { jaxStep, type StepShape } from '../jax-step';

const SHAPES = {
  'SmolLM2-135M': { width: 576, inner: 1536, heads: 9, keyValueHeads: 3, layers: 30, vocabulary: 49152 },
  'the pictures model': { width: 128, inner: 256, heads: 4, keyValueHeads: 4, layers: 4, vocabulary: 512 },
};

const noise = (length) => new Float32Array(length).map((_, at) => (scramble(at + length) / 2 ** 32 - 0.5) / 16);

async function ownStep(kind, { width, inner, heads, keyValueHeads, layers, vocabulary, tokens, rank }: StepShape) {
  const sizes = { hidden_size: width, intermediate_size: inner, num_hidden_layers: layers, vocab_size: vocabulary };
  const model = modelOf({
    model_type: 'llama',
    ...sizes,
    num_attention_heads: heads,
    num_key_value_heads: keyValueHeads,
  });
  const operations = recordDecoder(model, model.head.embedding);
  const shapes = new Map(weightsIn(operations).map(({ name, shape }) => [name, shape]));
  const weights = async (name, first, end) =>
    noise((end - first) * columnsOf(shapes.get(name))).map((value) => value + Number(shapes.get(name).length === 1));
  const adapted = ofKind(operations, 'linear').map(({ weight: { name, shape } }) => {
    return { name, rank, inputs: shape[1], outputs: shape[0] };
  });
  const session = new TrainingSession(await nodeRuntime(kind), { operations, weights, precision: 'q8' }, adapted);
  const sequence = { tokens: range(tokens + 1), firstScored: tokens / 2 + 1, weight: 1 };
  const [factors, lap, times] = [noise(factorCount(adapted)), stopwatch(), []];
  for (const _ of range(layers > 4 ? 6 : 40)) times.push((await session.gradient(factors, [sequence]), lap()));
  await session.close();
  return median(times.slice(1));
}

export async function gradientsBench() {
  const rows = [];
  for (const [name, sizes] of Object.entries(SHAPES)) {
    const shape = { ...sizes, tokens: 128, rank: 4 };
    const seconds = [await ownStep('native', shape), await ownStep('wasm', shape), (await jaxStep(shape)).seconds];
    rows.push([name, ...seconds.map(threeDigits)]);
  }
  printRows(['seconds a gradient', 'native', 'WASM', 'jax-js on WASM'], rows);
}
