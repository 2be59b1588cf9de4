import { truncateSync } from 'node:fs';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { BENCHMARK_NAMES } from '../../src/benchmarks/benchmarks';
import { nodePlatform } from '../../src/cli/node-platform';
import { browserCapacity } from '../../src/engine/runtime/capacity-browser';
import { fastestMachine } from '../../src/engine/wasm/machine';
import { footprintOf } from '../../src/engine/cost/footprint';
import { wasmRuntime } from '../../src/engine/runtime/runtime';
import { planRun } from '../../src/run/plan';
import { itemScores } from '../../src/result/scores';
import { checkStudy } from '../../src/study/parse';
import { checkpointAt } from '../support/models/checkpoints';
import { ebbline } from '../support/command';
import { engineFor, responsesTo } from '../support/models/engines';
import { exportPath } from '../support/models/exports';
import { filesIn, grown, hugeHub, jsonFile, llama, zeroTensors, type Files } from '../support/models/huge-models';
import { assertParity } from '../support/parity';
import { scratch } from '../support/paths';
import { ranHere } from '../support/results/results';
import { tinyExpected, tinyStudy, write } from '../support/studies';
import { QUESTIONS, visionPath } from '../support/models/vision';

const GB = 1e9;
const [quiz] = tinyStudy().tasks;
const exported = filesIn(exportPath('qwen2-q4'));
const data = (size: number) => ({ opening: Buffer.alloc(0), size });
const projection = 'base_model.model.model.layers.0.self_attn.q_proj';

const hub = await hugeHub({
  '2b': llama(36, 2048),
  '5b': llama(22, 4096),
  '20t': llama(300, 65536),
  lora: {
    'adapter_config.json': jsonFile({ peft_type: 'LORA', r: 8, base_model_name_or_path: 'huge/5b' }),
    'adapter_model.safetensors': zeroTensors([
      [`${projection}.lora_A.weight`, [8, 4096]],
      [`${projection}.lora_B.weight`, [4096, 8]],
    ]),
  },
  tower: grown(visionPath('idefics3'), (config) => ({
    ...config,
    vision_config: { ...config.vision_config, hidden_size: 4096, intermediate_size: 16384, num_hidden_layers: 24 },
  })),
  export: {
    ...exported,
    'onnx/model_q4.onnx_data': data(1.5 * GB),
    'onnx/model.onnx': exported['onnx/model_q4.onnx'],
    'onnx/model.onnx_data': data(9 * GB),
  },
});
const environment = { HF_ENDPOINT: hub.url, HF_HUB_CACHE: scratch() };
Object.assign(process.env, environment);
afterAll(hub.close);
afterEach(() => {
  vi.unstubAllGlobals();
  expect(hub.fetched.splice(0)).toEqual([]);
});

const stageOf = (name: string) => ({ name, model: `huge/${name}` });
const studyOf = (stages: object[], change = {}) => ({ format: 'ebbline-study/1', stages, tasks: [quiz], ...change });

/** As a tab would, on a machine that reports `deviceMemory`, and with a GPU if it has `limits`. */
async function planInTab(study: object, { deviceMemory = 8, limits = undefined } = {}) {
  vi.stubGlobal('navigator', { deviceMemory, gpu: { requestAdapter: async () => ({ limits }) } });
  const devices = limits ? ['webgpu', 'wasm'] : ['wasm'];
  const platform = { ...(await nodePlatform({ cache: scratch() })), devices, capacityOf: browserCapacity };
  return planRun(checkStudy(study, 'study', BENCHMARK_NAMES), platform);
}

const shortfallsOf = ({ devices, stages }) => Object.fromEntries(devices.shortfalls(stages[0]));

const merged = { name: 'merged', merge: { method: 'slerp', of: ['5b', 'lora'] } };

test.each([
  ['a model', studyOf([stageOf('2b')], { precision: 'f32' }), 'q8'],
  ['a larger model', studyOf([stageOf('5b')], { precision: 'f32' }), 'q4'],
  ['a model before a larger one', studyOf([stageOf('2b'), stageOf('5b')], { precision: 'f32' }), 'q4'],
  ['an adapter', studyOf([stageOf('lora')]), 'q4'],
  ['a merge', studyOf([stageOf('5b'), stageOf('lora'), merged]), 'q4'],
  ['a vision tower', studyOf([stageOf('tower')], { tasks: [QUESTIONS] }), 'q4'],
  ['an ONNX export', studyOf([stageOf('export')]), 'q4'],
])('%s past the memory of WASM is refused, with a precision that is then accepted', async (_, study, precision) => {
  await expect(planInTab(study)).rejects.toThrow(
    new RegExp(`^Stage "\\w+" is too large at \\w+: on WASM it needs .* 4.3 GB. Set the precision to ${precision},`),
  );
  expect((await planInTab({ ...study, precision })).stages[0].itemsLeft).toBeGreaterThan(0);
});

test('a tower that no task uses is not counted', async () => {
  expect(shortfallsOf(await planInTab(studyOf([stageOf('tower')])))).toEqual({});
});

test('a quantization check that would not fit is refused at the start', async () => {
  await expect(planInTab(studyOf([stageOf('2b')], { roundingControl: true }))).rejects.toThrow(
    /too large for the quantization check at f32: .* Turn the check off/,
  );
});

test.each(['maxBufferSize', 'maxStorageBufferBindingSize'])("a matrix past a GPU's %s is no GPU's", async (limit) => {
  const limits = { maxBufferSize: GB, maxStorageBufferBindingSize: GB, [limit]: 2 ** 27 };
  await expect(planInTab(studyOf([stageOf('5b')], { precision: 'f32' }), { limits })).rejects.toThrow(
    /on WebGPU it needs 268 MB in one buffer, and this GPU allows 134 MB; on WASM .* Set the precision to q8/,
  );
});

test('a capped deviceMemory refuses only what no tab holds, and a small one is believed', async () => {
  const limits = { maxBufferSize: 20 * GB, maxStorageBufferBindingSize: 20 * GB };
  const study = studyOf([stageOf('5b')], { precision: 'f32' });
  expect(Object.keys(shortfallsOf(await planInTab(study, { limits })))).toEqual(['wasm']);
  await expect(planInTab(study, { limits, deviceMemory: 4 })).rejects.toThrow('can have 6.4 GB');
  await expect(planInTab(studyOf([stageOf('20t')]), { limits })).rejects.toThrow('No precision fits');
});

test("the command line refuses a model past the machine's memory, and says what to do instead", async () => {
  const study = write('study.json', studyOf([stageOf('20t')]));
  const { code, stderr } = await ebbline(['run', study, '--cache', scratch()], environment);
  expect(stderr).toMatch(/on the native CPU runtime it needs .* No precision fits .* lm-evaluation-harness/);
  expect(code).toBe(2);
});

test('a device that is not there holds nothing, and the refusal says so', async () => {
  const capacityOf = async (kind) => (kind === 'wasm' ? { bytes: 1 } : Promise.reject(new Error('not installed')));
  await expect(ranHere(tinyStudy(), { devices: ['native', 'wasm'], capacityOf })).rejects.toThrow(
    'the native CPU runtime is not at hand (not installed)',
  );
});

test('a stage goes to the next device if the first cannot hold it, and finished work needs no device', async () => {
  const [cache, study] = [scratch(), tinyStudy()];
  const needs = study.stages.map(async ({ model }) => {
    return footprintOf((await checkpointAt(model)).blueprint, { device: 'native', precision: 'f32' }).bytes;
  });
  const bytes = await Promise.all(needs);
  const largest = bytes.indexOf(Math.max(...bytes));
  const capacityOf = async (kind) => ({ bytes: kind === 'native' ? bytes[largest] - 1 : GB });
  const { result } = await ranHere(study, { devices: ['native', 'wasm'], capacityOf }, cache);
  expect(result.provenance.stages.map(({ devices }) => devices[0].kind)).toEqual(
    bytes.map((_, stage) => (stage === largest ? 'wasm' : 'native')),
  );
  expect(result.provenance.notices).toEqual([expect.stringContaining('went to WASM: on the native CPU runtime it')]);
  assertParity(itemScores(result), tinyExpected('f32'));

  const again = await ranHere(study, { capacityOf: async () => ({ bytes: 1 }) }, cache);
  expect(again.result.responses).toEqual(result.responses);
});

function onDisk(files: Files) {
  const folder = scratch();
  for (const [name, { opening, size }] of Object.entries(files)) truncateSync(write(name, opening, folder), size);
  return folder;
}

const middling = onDisk(llama(12, 512));

test('a large folder is refused before it is hashed', async () => {
  const { sources } = await nodePlatform({ cache: scratch() });
  async function folder(reference) {
    const real = await sources.folder(reference);
    const sha256 = () => Promise.reject(new Error('hashed'));
    return { ...real, file: (name) => real.file(name).then((file) => file && { ...file, sha256 }) };
  }
  const change = { sources: { ...sources, folder }, capacityOf: async () => ({ bytes: 1 }) };
  await expect(ranHere(studyOf([{ name: 'mine', model: middling }]), change)).rejects.toThrow('too large');
});

test.each(['f32', 'q8', 'q4'])('at %s, the footprint is a little below what the kernels take', async (precision) => {
  const machine = fastestMachine();
  const engine = await engineFor(middling, wasmRuntime(machine), precision);
  await responsesTo(engine, [{ kind: 'likelihood', context: 'the sea', continuations: [' is'] }]);
  // Larger than any gap, so it lies at the top.
  const taken = machine.heap.allocate(2 ** 28).address;
  const { bytes } = footprintOf((await checkpointAt(middling)).blueprint, { device: 'wasm', precision });
  expect(bytes / taken).toBeGreaterThan(0.7);
  expect(bytes / taken).toBeLessThan(1.05);
});
