import { expect, test } from 'vitest';
import { checkAllFor, checkDevice } from '../../src/engine/known-answer';
import known from '../../src/engine/known-answers.json';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { modelOf } from '../../src/models/architectures/architectures';
import { recordDecoder } from '../../src/models/architectures/net';
import { PRECISIONS } from '../../src/study/study';

const planOf = (name: string) => ({
  operations: recordDecoder(modelOf(known.models[name].config)),
  adapters: new Map(name === 'LoRA' ? [['a weight', { rank: 0 }]] : []),
});

/** A device that is right but for one kind of operation, whose weights it gets a tenth too large. */
function wrongAt(runtime, kind: string) {
  function loadDecoder(plan) {
    const spoiled = plan.operations.flatMap((one) => (one.kind === kind ? one.weight.name : []));
    const weights = async (name, ...rows) =>
      (await plan.weights(name, ...rows)).map((value) => (spoiled.includes(name) ? 1.1 * value : value));
    return runtime.loadDecoder({ ...plan, weights });
  }
  return { ...runtime, loadDecoder };
}

test.each(['native', 'wasm'].flatMap((kind) => PRECISIONS.map((precision) => [kind, precision])))(
  '%s gives every known answer at %s',
  async (kind, precision) => {
    const { checked, unchecked } = await checkAllFor(Infinity, await nodeRuntime(kind), precision);
    expect([checked, unchecked]).toEqual([expect.arrayContaining([...Object.keys(known.models), 'vision']), []]);
  },
);

test.each([
  ['convolve', 'LFM2'],
  ['convolve', 'Mamba'],
  ['recur', 'Mamba'],
  ['recur', 'Qwen3.5'],
  ['embedPositions', 'GPT-2'],
])('a device that is wrong at %s is trusted with a llama, and not with %s', async (kind, name) => {
  const runtime = wrongAt(await nodeRuntime('wasm'), kind);
  await checkDevice(runtime, 'q8', planOf('Llama'));
  await expect(checkDevice(runtime, 'q8', planOf(name))).rejects.toThrow('missed a known answer');
});

test('a device that drops adapters is not trusted with a run that has one', async () => {
  const wasm = await nodeRuntime('wasm');
  const runtime = { ...wasm, loadDecoder: (plan) => wasm.loadDecoder({ ...plan, adapters: undefined }) };
  await checkDevice(runtime, 'q8', planOf('Llama'));
  await expect(checkDevice(runtime, 'q8', planOf('LoRA'))).rejects.toThrow('missed a known answer');
});

test('a GPU that is wrong only on wide products is trusted with a narrow model, and not with a wide one', async () => {
  const wasm = await nodeRuntime('wasm');
  const loadVisionPart = (plan) => wasm.loadVisionPart({ ...plan, adapters: undefined });
  const runtime = { ...wasm, device: { ...wasm.device, kind: 'webgpu' }, loadVisionPart };
  const wide = { operations: recordDecoder(modelOf({ ...known.models.Llama.config, hidden_size: 512 })) };
  await checkDevice(runtime, 'q8', planOf('Llama'));
  await checkDevice({ ...wasm, device: runtime.device }, 'q8', wide);
  await expect(checkDevice(runtime, 'q8', wide)).rejects.toThrow('missed a known product');
});

test.each(Object.keys(known.models))('a model like %s takes the llama and its own tiny model', async (name) => {
  const passedChecks = new Set<string>();
  await checkDevice({ ...(await nodeRuntime('wasm')), passedChecks }, 'q8', planOf(name));
  expect(Array.from(passedChecks, (check) => JSON.parse(check)[0])).toEqual([...new Set(['Llama', name])]);
});

test('with no time, the first check is made and the others are named', async () => {
  const { checked, unchecked } = await checkAllFor(0, await nodeRuntime('wasm'), 'q8');
  expect([checked, unchecked]).toEqual([['Llama'], expect.arrayContaining(['Mamba', 'vision', 'Llama at q4'])]);
});
