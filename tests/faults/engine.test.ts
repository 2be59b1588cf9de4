import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { nodePlatform } from '../../src/cli/node-platform';
import { fastestMachine } from '../../src/engine/wasm/machine';
import { crash } from '../../src/engine/faults';
import { OnnxGraph } from '../../src/engine/onnx/onnx';
import { wasmRuntime } from '../../src/engine/runtime/runtime';
import { nativeOrt, nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { openEngine as openOnRuntime } from '../../src/engine/engine';
import { itemScores } from '../../src/result/scores';
import { copyOf, editWeights, modelPath } from '../support/models/checkpoints';
import { EXPORT_STUDY } from '../support/models/exports';
import { assertParity } from '../support/parity';
import { FIXTURES, scratch } from '../support/paths';
import { ranHere } from '../support/results/results';
import { portable, readJson, tinyExpected, tinyStudy, write } from '../support/studies';
import { visionPath, visionStudy } from '../support/models/vision';

afterEach(() => vi.restoreAllMocks());

const { openEngine } = await nodePlatform({ cache: scratch() });
const { stages: tiny, tasks } = tinyStudy();
const study = tinyStudy({ stages: tiny.map(({ name, model }) => ({ name, model })), tasks: tasks.slice(0, 1) });
const EXPECTED = tinyExpected('f32').map((row) => row.slice(0, 1));
const ITEMS = 8;

const opening = (runtimeFor) => async (order) =>
  openOnRuntime(await runtimeFor(order), order.checkpoint.blueprint, order.checkpoint.read, order.precision);

/** The engines whose numbers are given, from 1, fail after a step that finished something. */
function failing(numbers: number[], error: Error) {
  let opened = 0;
  return async (order) => {
    const engine = await openEngine(order);
    if (!numbers.includes(++opened)) return engine;
    const answer = (requests, onStep) => engine.answer(requests.slice(0, 1), onStep).then(() => Promise.reject(error));
    return { ...engine, answer, close: () => engine.close().then(() => Promise.reject(new Error('cannot close'))) };
  };
}

async function resumed(cache: string) {
  const { plan, result } = await ranHere(study, {}, cache);
  assertParity(itemScores(result), EXPECTED);
  return plan.stages.map(({ itemsLeft }) => itemsLeft);
}

test('an engine that crashes is started again, once for each stage', async () => {
  const { result } = await ranHere(study, { openEngine: failing([1, 3], crash('its worker ended')) });
  expect(result.provenance.notices).toEqual([
    'The native CPU runtime failed (its worker ended), and was started again.',
  ]);
  assertParity(itemScores(result), EXPECTED);

  const cache = scratch();
  await expect(ranHere(study, { openEngine: failing([2, 3], crash('its worker ended')) }, cache)).rejects.toThrow(
    'Stage "sharded-f16": the native CPU runtime failed (its worker ended). Finished work is kept. Run it again to go on.',
  );
  expect(await resumed(cache)).toEqual([0, ITEMS - 2, ITEMS]);
});

function thrownBy(work: () => unknown) {
  try {
    return void work();
  } catch (error) {
    return error;
  }
}

/** A graph whose one result has 2^52 bytes. */
async function onnxruntimeRefusal() {
  const [ort, graph] = [await nativeOrt(), new OnnxGraph()];
  graph.output('all', 'Expand', [graph.input('one', 'float32', [1]), graph.integers(2 ** 25, 2 ** 25)]);
  const options = { externalData: graph.externalData, logSeverityLevel: 4 };
  const session = await ort.InferenceSession.create(graph.encode(), options);
  return session.run({ one: new ort.Tensor('float32', [1]) }).catch((error) => error);
}

test.each([
  ['an array', () => thrownBy(() => new ArrayBuffer(2 ** 52))],
  ["WASM's growth", () => thrownBy(() => new WebAssembly.Memory({ initial: 1, maximum: 1 }).grow(1))],
  ['onnxruntime', onnxruntimeRefusal],
  ['onnxruntime-web', () => new Error("Can't create a session. ERROR_CODE: 6, ERROR_MESSAGE: std::bad_alloc")],
])('memory that is refused to %s is called so, and finished work is kept', async (_, refusal) => {
  const cache = scratch();
  await expect(ranHere(study, { openEngine: failing([2], await refusal()) }, cache)).rejects.toThrow(
    /^Stage "sharded-f16": the native CPU runtime ran out of memory .* kept.* a lower precision/,
  );
  expect(await resumed(cache)).toEqual([0, ITEMS - 1, ITEMS]);
});

test('a RangeError that is a bug is not put down to memory', async () => {
  const change = {
    openEngine: failing(
      [1],
      thrownBy(() => new Uint8Array(1).set([1, 2])),
    ),
  };
  await expect(ranHere(study, change)).rejects.toThrow(/failed \(offset is out of bounds\)\. [^:]* again to go on\.$/);
});

test('kernels whose memory cannot grow give way to the next device', async () => {
  const runtimeFor = async ({ device }) => {
    if (device === 'native') return nodeRuntime(device);
    const machine = fastestMachine();
    const { memory } = machine.heap;
    vi.spyOn(memory, 'grow').mockImplementation(() => WebAssembly.Memory.prototype.grow.call(memory, 2 ** 16));
    return wasmRuntime(machine);
  };
  const { result } = await ranHere(study, { devices: ['wasm', 'native'], openEngine: opening(runtimeFor) });
  expect(result.provenance.notices).toEqual([expect.stringMatching(/^WASM ran out of memory .* went on with the/)]);
  assertParity(itemScores(result), EXPECTED);
});

test("an export's weights that find no memory are not called missing", async () => {
  const native = await nodeRuntime('native');
  const create = (graph, options) =>
    options.extra
      ? Promise.reject(new Error('Failed to allocate external initializer buffer'))
      : native.ort.InferenceSession.create(graph, options);
  const runtime = { ...native, ort: { ...native.ort, InferenceSession: { create } } };
  await expect(ranHere(portable(EXPORT_STUDY), { openEngine: opening(() => runtime) })).rejects.toThrow(
    'ran out of memory',
  );
});

test('a file that cannot be read is not blamed on the device', async () => {
  const { sources } = await nodePlatform({ cache: scratch() });
  let isBroken = false;
  async function folder(reference) {
    const real = await sources.folder(reference);
    const broken = (file) => (start, end) => (isBroken ? Promise.reject(new Error('EIO')) : file.read(start, end));
    return { ...real, file: (name) => real.file(name).then((file) => file && { ...file, read: broken(file) }) };
  }
  const change = { sources: { ...sources, folder }, openEngine: (order) => ((isBroken = true), openEngine(order)) };
  await expect(ranHere(study, change)).rejects.toThrow(/^Stage "tied-bf16": \S+tokenizer.json cannot be read \(EIO\)/);
});

/** A copy of the folder, with `value` all over the first tensor whose name has `part`, or only at its end. */
function spoiled(folder: string, part: string, value: number, { isAllOver = false, file = 'model.safetensors' } = {}) {
  const float = Buffer.from(Float32Array.of(value).buffer);
  const edit = (header, data) => {
    const { dtype, data_offsets: range } = header[Object.keys(header).find((name) => name.includes(part))];
    const bytes = dtype === 'F32' ? float : float.subarray(2);
    data.fill(bytes, isAllOver ? range[0] : range[1] - bytes.length, range[1]);
  };
  return editWeights(copyOf(folder), edit, file);
}

const [BASE, LORA] = [modelPath('tied-bf16'), join(FIXTURES, 'adapters/lora')];
const adapted = (adapter: string) => ({ model: modelPath('headless-f32'), adapters: [adapter] });
const withAlpha = (folder: string, lora_alpha: number) => {
  write('adapter_config.json', { ...readJson(join(folder, 'adapter_config.json')), lora_alpha }, folder);
  return folder;
};
const IN_ADAPTER = { file: 'adapter_model.safetensors' };
const DIVERGED = [
  [{ model: spoiled(BASE, '1.mlp.up_proj', NaN) }, 'the tensor model.layers.1.mlp.up_proj.weight holds NaN'],
  [{ model: spoiled(BASE, 'embed_tokens', -Infinity) }, 'the tensor model.embed_tokens.weight holds NaN or infinity'],
  [{ model: spoiled(BASE, 'model.norm', Infinity) }, 'the tensor model.norm.weight holds NaN or infinity'],
  [adapted(spoiled(LORA, 'lora_B', NaN, IN_ADAPTER)), /the tensor \S+lora_B.weight holds NaN/],
  [adapted(spoiled(LORA, 'lora_A', Infinity, IN_ADAPTER)), /the tensor \S+lora_A.weight holds NaN or infinity/],
  [adapted(withAlpha(copyOf(LORA), 1e60)), /the tensor \S+weight, with its adapters and merges applied, holds NaN/],
  [{ model: spoiled(BASE, '0.mlp.up_proj', 3e38, { isAllOver: true }) }, /not a number, so its training has most/],
];

test.each(['native', 'wasm'].flatMap((device) => ['f32', 'q8', 'q4'].map((precision) => [device, precision])))(
  'on %s at %s, diverged weights are named, nothing of theirs is stored, and the stages around them are scored',
  async (device, precision) => {
    const cache = scratch();
    const real = await nodePlatform({ cache, device });
    const put = vi.fn(real.responses.put);
    const change = { ...real, responses: { ...real.responses, put } };
    for (const [stage, message] of DIVERGED) {
      const stages = [study.stages[0], { name: 'diverged', ...stage }, study.stages[1]];
      const report = await ranHere({ ...study, precision, stages }, change);
      expect(report.scores.flat()).toEqual([expect.any(Number), null, expect.any(Number)]);
      expect(report.stages[1].fault).toMatch(/^Stage "diverged": /);
      expect(report.stages[1].fault).toMatch(message);
    }
    expect(put.mock.calls.flatMap(([, responses]) => [...responses])).toHaveLength(2 * ITEMS);
  },
);

test('a stage that overflows on every device leaves the best device to the next stage', async () => {
  const stages = [{ name: 'diverged', ...DIVERGED.at(-1)[0] }, study.stages[0]];
  const { result } = await ranHere({ ...study, stages }, { devices: ['native', 'wasm'] });
  expect(result.provenance.stages.map(({ devices }) => devices.map(({ kind }) => kind))).toEqual([[], ['native']]);
});

test('NaN in a vision tower is named, and is not taken for a broken image', async () => {
  const stages = [{ name: 'diverged', model: spoiled(visionPath('idefics3'), 'mlp.fc1.weight', NaN) }];
  await expect(ranHere(visionStudy({ stages }))).rejects.toThrow(/the tensor \S+fc1.weight holds NaN/);
});

test.each([
  ['gives NaN', (values) => values.fill(NaN), 'not a number'],
  ['reports a fault only afterwards', (_, runtime) => (runtime.checkHealth = () => Promise.reject(crash('x'))), '(x)'],
])("where an export's tower %s, its output is not stored", async (_, spoil, message) => {
  const native = await nodeRuntime('native');
  const tower = readFileSync(visionPath('llava-export/onnx/vision_encoder.onnx'));
  function runtimeFor() {
    async function create(graph, options) {
      const session = await native.ort.InferenceSession.create(graph, options);
      if (graph.length !== tower.length) return session;
      const run = session.run.bind(session);
      session.run = async (...given) => {
        const outputs = await run(...given);
        spoil(outputs.image_features.data, runtime);
        return outputs;
      };
      return session;
    }
    const runtime = { ...native, ort: { ...native.ort, InferenceSession: { create } } };
    return runtime;
  }
  const responses = { ...(await nodePlatform({ cache: scratch() })).responses, putEncoding: vi.fn(async () => {}) };
  const stages = [{ name: 'export', model: visionPath('llava-export') }];
  await expect(ranHere(visionStudy({ stages }), { responses, openEngine: opening(runtimeFor) })).rejects.toThrow(
    message,
  );
  expect(responses.putEncoding).not.toHaveBeenCalled();
});
