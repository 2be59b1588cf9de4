import { describe, expect, onTestFinished, test } from 'vitest';
import { range, sum } from '../../src/common/numbers';
import { TrainingSession } from '../../src/engine/gradients/session';
import { sparseSample } from '../../src/engine/gradients/sparse';
import { openTrainer } from '../../src/engine/gradients/trainer';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { planOf } from '../../src/engine/weights/adapters';
import { modelOf } from '../../src/models/architectures/architectures';
import { recordDecoder } from '../../src/models/architectures/net';
import { ofKind } from '../../src/models/architectures/operations';
import { byLayer, flattened } from '../../src/requests/trainer';
import { IS_HARDWARE } from '../support/adapter';
import { caseNamed, cases as all, checkpointWith, withVocabularyTimes } from '../support/models/architectures';
import { checkpointAt } from '../support/models/checkpoints';
import { engineFor, responsesTo } from '../support/models/engines';
import { describeWith } from '../support/needs';
import { FIXTURES, IS_WHOLE } from '../support/paths';
import { readJson } from '../support/studies';

const { rank, sequences, cases } = readJson(`${FIXTURES}/architectures/gradients.json`);
const runs = Object.entries(cases).flatMap(([name, own]) => Object.keys(own).map((precision) => [name, precision]));

const factor = (place, rows) => Float32Array.from(range(rows * rank), (at) => Math.sin((at + place) ** 2) / 8);
const dot = (a, b) => sum(Array.from(a, (value, at) => value * b[at]));

async function gradientOn(runtime, folder, precision) {
  const { blueprint, read } = await checkpointAt(folder);
  const operations = recordDecoder(modelOf(blueprint.config), blueprint.headModule);
  const layers = ofKind(operations, 'linear')
    .map(({ weight, inputs, width }) => ({ name: weight.name, rank, inputs: inputs[0].width, outputs: width }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  const factors = flattened(
    layers.map(({ inputs, outputs }, at) => ({ down: factor(2 * at, inputs), up: factor(2 * at + 1, outputs) })),
  );
  const session = new TrainingSession(runtime, await planOf(operations, blueprint, read, precision), layers);
  const { loss, gradient } = await session.gradient(factors, sequences).finally(() => session.close());
  return { loss, factors: byLayer(layers, factors), gradients: byLayer(layers, gradient) };
}

/** The largest gap from PyTorch, as a share of the length of a factor's gradient. */
function gapOf({ factors, gradients }, expected) {
  expect([...gradients.keys()]).toEqual(Object.keys(expected.factors));
  const gaps = [...gradients].flatMap(([name, own]) =>
    ['down', 'up'].flatMap((side, at) => {
      const [length, product] = expected.factors[name].split(' ').slice(2 * at);
      const values = factors.get(name)[side];
      const found = [Math.sqrt(dot(own[side], own[side])), dot(own[side], values) / Math.sqrt(dot(values, values))];
      return [found[0] - length, found[1] - product].map((gap) => Math.abs(gap) / length);
    }),
  );
  return Math.max(...gaps);
}

function testParity(some, kind) {
  test.each(some)('%s at %s has the gradients of PyTorch', async (name, precision) => {
    const runtime = { ...(await nodeRuntime(kind)), dequantizedBytes: 0 };
    const found = await gradientOn(runtime, checkpointWith(caseNamed(name).configs[5]), precision);
    expect(found.loss / cases[name][precision].loss).toBeCloseTo(1, 4);
    // Quantized weights meet 16-bit inputs on WASM.
    expect(gapOf(found, cases[name][precision])).toBeLessThan(kind === 'wasm' && precision === 'q8' ? 5e-3 : 1e-3);
  });
}

describe.each(['native', 'wasm'])('on %s', (kind) => {
  testParity(runs, kind);

  test('a vocabulary of several slices changes the loss by a constant, and so no gradient', async () => {
    const folder = withVocabularyTimes(25, caseNamed('gemma3_text').configs[5]);
    expect(gapOf(await gradientOn(await nodeRuntime(kind), folder, 'f32'), cases.gemma3_text.f32)).toBeLessThan(1e-3);
  });
});

test('every architecture has gradients to be held to', () => {
  expect(Object.keys(cases)).toEqual([...new Set(all.map(({ configs }) => configs[5].model_type))]);
});

describeWith(['adapter'], 'on WebGPU in Node', () => {
  testParity(IS_WHOLE || IS_HARDWARE ? runs : [['llama', 'q8']], 'webgpu');
});

describe('a trainer', () => {
  const folder = () => checkpointWith(caseNamed('llama').configs[5]);
  const request = { kind: 'likelihood', context: 'The river is', continuations: [' long and slow.'] };

  async function trainerOf() {
    const { blueprint, read } = await checkpointAt(folder());
    const trainer = await openTrainer(await nodeRuntime('wasm'), blueprint, read, 'f32', false);
    onTestFinished(() => trainer.close());
    return trainer;
  }

  test('starts with the loss that scoring gives, also over several passes', async () => {
    const requests = range(100).map((at) => ({ ...request, context: `${at} is a number, and the river is` }));
    const responses = await responsesTo(await engineFor(folder(), await nodeRuntime('native')), requests);
    const trainer = await trainerOf();
    const examples = requests.map((request) => ({ request, weight: 2 }));
    const means = responses.map(({ texts: [{ logProbs }] }) => sum(logProbs) / logProbs.length);
    expect((await trainer.gradient(trainer.factors, examples)).loss).toBeCloseTo(-2 * sum(means), 2);
  });

  test('has next to no gradient towards its own expectations', async () => {
    const trainer = await trainerOf();
    const [expected] = await trainer.expectations([request]);
    const lengthWith = async (expected) => {
      const { gradient } = await trainer.gradient(trainer.factors, [{ request, weight: 1, expected }]);
      return Math.sqrt(dot(gradient, gradient));
    };
    expect(await lengthWith(expected)).toBeLessThan((await lengthWith(undefined)) / 10);
  });
});

test('a sparse sample is on average the whole distribution', () => {
  const shares = Float32Array.from(range(2000), (token) => 1 / (token + 1));
  const whole = shares.map((share) => share / sum(shares));
  const totals = new Float64Array(whole.length);
  for (const seed of range(2000)) {
    const { tokens, shares } = sparseSample([whole.subarray(0, 700), whole.subarray(700)], seed);
    expect(tokens.length).toBeLessThanOrEqual(257);
    tokens.forEach((token, at) => (totals[token] += shares[at] / 2000));
  }
  expect(Math.max(...totals.map((total, token) => Math.abs(total / whole[token] - 1)))).toBeLessThan(0.7);
  expect(sum(totals.subarray(1000)) / sum(whole.subarray(1000))).toBeCloseTo(1, 2);
});
