import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readJson as jsonIn, readText } from '../../src/data/files';
import { sha256 } from '../../src/common/hash';
import { openEngine } from '../../src/engine/engine';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { planOf } from '../../src/engine/weights/adapters';
import { weightsOf } from '../../src/engine/weights/evaluator';
import { recordDecoder } from '../../src/models/architectures/net';
import { readHeader } from '../../src/models/weights/safetensors';
import { readRows } from '../../src/models/weights/weights';
import { widen } from '../../src/models/weights/widen';
import { narrow } from '../../src/saving/narrow';
import { isPlainLora, savedForm } from '../../src/saving/saved-form';
import { copyOf, editWeights, modelPath } from '../support/models/checkpoints';
import { logLikelihoods } from '../support/models/engines';
import { ADAPTER_STAGES, ADAPTERS, familyCopy, onlyLinear, reopened, stagesOf } from '../support/models/saved';
import { baseOf, towerPath, tunedOf } from '../support/models/towers';
import { FIXTURES } from '../support/paths';
import { readJson, write } from '../support/studies';

const mix = (name, method, of, weight = 0.3) => ({ name, merge: { method, of, weight } });
const stages = await stagesOf([
  ...ADAPTER_STAGES,
  { name: 'two', model: '../models/headless-f32', adapters: ['./lora', './rslora-patterns'] },
  mix('scaled', 'linear', ['base', 'lora']),
  { name: 'mlx', model: '../models/headless-f32', adapters: [onlyLinear('mlx-lora', 'adapters.safetensors')] },
  { name: 'gpt2', model: './gpt2', adapters: [onlyLinear('conv1d')] },
  mix('mixed', 'linear', ['two', 'mlx']),
  { name: 'half', model: '../models/sharded-f16' },
  mix('half-mix', 'slerp', ['half', 'biases']),
]);

const jsonAt = async (folder, name) => jsonIn(await folder.file(name));
const bytesAt = (folder, name) => folder.file(name).then((file) => file.read(0, file.size));
const factorsOf = async ({ assembly, checkpoint: { blueprint, read } }) =>
  (await planOf(recordDecoder(assembly.model, blueprint.headModule), blueprint, read, 'f32')).adapters;
const valuesOf = ({ checkpoint: { blueprint, read } }, name) =>
  weightsOf(blueprint, read)(name, 0, blueprint.tensors.get(name).shape[0]);
const gap = (a, b) => (
  expect(a.length).toBe(b.length),
  a.reduce((most, x, i) => Math.max(most, Math.abs(x - b[i])), 0)
);

async function expectSameWeights(saved, stage) {
  expect([...saved.assembly.tensors.keys()]).toEqual([...stage.assembly.tensors.keys()]);
  for (const name of stage.assembly.tensors.keys())
    expect(gap(await valuesOf(saved, name), await valuesOf(stage, name)), name).toBeLessThan(1e-5);
}

async function tensorsAt(folder, name) {
  const file = await folder.file(name);
  const read = (_, start, end) => file.read(start, end);
  const entries = [...(await readHeader(file))].map(async ([key, entry]) => [
    key,
    { shape: entry.shape, values: await readRows(entry, read) },
  ]);
  return Object.fromEntries(await Promise.all(entries));
}

describe('every kind of stage', () => {
  const expected = readJson(join(ADAPTERS, 'expected.json')).items;

  test.each(Object.keys(expected))('the saved "%s" scores as the stage does in PyTorch', async (name) => {
    const { checkpoint } = await reopened((await savedForm(stages[name], { isFloat32: true })).folder);
    const engine = await openEngine(await nodeRuntime('wasm'), checkpoint.blueprint, checkpoint.read, 'f32');
    const scores = await logLikelihoods(engine, { data: 'rows/passages.jsonl', window: 32 });
    await engine.close();
    const wanted = expected[name][0].flatMap((item) => item.logLikelihoods);
    expect(gap(scores.flat(), wanted)).toBeLessThan(0.01);
  });

  test('only plain LoRAs on one checkpoint are an adapter', () => {
    expect(Object.keys(stages).filter((name) => isPlainLora(stages[name]))).toEqual([
      'lora',
      'rslora-patterns',
      'two',
      'scaled',
      'mlx',
      'gpt2',
      'mixed',
    ]);
  });

  test.each(['two', 'scaled', 'mlx', 'gpt2', 'mixed'])(
    '"%s" has the same weights as an adapter and as a whole',
    async (name) => {
      for (const isWhole of [false, true]) {
        const { isAdapter, folder } = await savedForm(stages[name], { isWhole, isFloat32: true });
        expect(isAdapter).toBe(!isWhole);
        await expectSameWeights(await reopened(folder), stages[name]);
      }
    },
  );

  test('a GGUF file is refused', async () => {
    const { file } = await stagesOf([{ name: 'file', model: '../gguf/llama.gguf' }]);
    await expect(savedForm(file)).rejects.toThrow(/llama.gguf is a GGUF file.*made from/);
  });
});

describe('an adapter', () => {
  const disk = (path) => stagesOf([{ name: 'it', model: path }]).then(({ it }) => it.own.folder);

  test('from one source keeps its config and its very tensors', async () => {
    const { folder, base } = await savedForm(stages['rslora-patterns']);
    const own = await disk('./rslora-patterns');
    expect(base).toBe('../models/headless-f32');
    expect(await jsonAt(folder, 'adapter_config.json')).toEqual(await jsonAt(own, 'adapter_config.json'));
    expect(await tensorsAt(folder, 'adapter_model.safetensors')).toEqual(
      await tensorsAt(own, 'adapter_model.safetensors'),
    );
  });

  test('that is scaled keeps its rank and alpha, and names a revision of its base apart', async () => {
    const { folder } = await savedForm(stages.scaled, { base: 'owner/name@v2' });
    const named = { base_model_name_or_path: 'owner/name', revision: 'v2' };
    expect(await jsonAt(folder, 'adapter_config.json')).toMatchObject({ r: 3, lora_alpha: 5, ...named });
  });

  test.each(['lora', 'gpt2', 'two', 'slerp', 'base'])('with given factors for "%s" has just those', async (name) => {
    const stage = stages[name];
    const adapters = new Map(await factorsOf(isPlainLora(stage) ? stage : stages.lora));
    for (const [weight, own] of adapters) adapters.set(weight, { ...own, up: own.up.map((value) => 1 - value) });
    const wanted = structuredClone(adapters);
    const { folder, base } = await savedForm(stage, { adapters });
    for (const { up } of adapters.values()) up.fill(0);

    expect(base === undefined).toBe(name === 'slerp');
    const onTop = [...ADAPTER_STAGES, { name: 'it', after: 'slerp', adapters: ['saved'] }];
    const found = await factorsOf(base ? await reopened(folder) : (await stagesOf(onTop, { saved: folder })).it);
    expect([...found.keys()]).toEqual([...wanted.keys()]);
    for (const [weight, { down, up }] of wanted) {
      expect(gap(found.get(weight).down, down)).toBeLessThan(1e-6);
      expect(gap(found.get(weight).up, up)).toBeLessThan(1e-6);
    }
  });

  test("with given factors for the decoder keeps the tower's", async () => {
    const { tuned } = await stagesOf([tunedOf('llava')]);
    const { folder } = await savedForm(tuned, { adapters: await factorsOf(tuned) });
    await expectSameWeights(await reopened(folder), tuned);
  });
});

describe('a whole model', () => {
  test("keeps its checkpoint's type, in shards that give the same bytes however they are read", async () => {
    const { folder, roundedTo } = await savedForm(stages['half-mix'], { shardBytes: 100_000 });
    expect(roundedTo).toBe('float16');
    const shards = folder.names.filter((name) => name.endsWith('.safetensors'));
    expect(shards.length).toBeGreaterThan(2);
    const saved = await reopened(folder);
    for (const [name, { dtype }] of saved.assembly.tensors) {
      const [own, exact] = [await valuesOf(saved, name), await valuesOf(stages['half-mix'], name)];
      expect(dtype).toBe('F16');
      expect(own.every((value, i) => Math.abs(value - exact[i]) <= Math.abs(exact[i]) / 2 ** 11 + 2 ** -25)).toBe(true);
    }
    const [file, whole] = [await folder.file(shards[1]), await bytesAt(folder, shards[1])];
    expect(await file.sha256()).toBe(await sha256(whole));
    const inPieces = fc.asyncProperty(fc.nat(file.size), fc.nat(9000), async (start, length) => {
      expect(Buffer.from(await file.read(start, start + length)).equals(whole.subarray(start, start + length))).toBe(
        true,
      );
    });
    await fc.assert(inPieces, { seed: 1, numRuns: 60 });
  });

  test('says in its config what an adapter changed, and keeps floats as floats', async () => {
    const configOf = async (name) => readText(await (await savedForm(stages[name])).folder.file('config.json'));
    expect(JSON.parse(await configOf('head')).tie_word_embeddings).toBe(false);
    expect(JSON.parse(await configOf('dora')).tie_word_embeddings).toBe(true);
    expect(await configOf('dora')).toContain('"rope_theta": 10000.0');
  });

  test('keeps a tower that is not run, with its LoRA merged in', async () => {
    const model = familyCopy('gemma3');
    const { base, tuned } = await stagesOf([
      { name: 'base', model },
      { name: 'tuned', adapters: [join(model, 'lora')] },
    ]);
    const before = await tensorsAt(base.own.folder, 'model.safetensors');
    const after = await tensorsAt(
      (await savedForm(tuned, { isWhole: true, isFloat32: true })).folder,
      'model.safetensors',
    );
    expect(Object.keys(after).sort()).toEqual(Object.keys(before).sort());
    const changed = Object.keys(before).filter((name) => gap(before[name].values, after[name].values) > 0);
    const lora = await tensorsAt(tuned.own.folder, 'adapter_model.safetensors');
    expect(changed).toContain('vision_tower.encoder.layers.0.mlp.fc1.weight');
    expect(changed.length).toBe(Object.keys(lora).length / 2);
    expect(await tensorsAt((await savedForm(tuned)).folder, 'adapter_model.safetensors')).toEqual(lora);
  });

  test('is refused if its base lacks the tower that its adapter changes', async () => {
    const model = editWeights(familyCopy('gemma3'), (header) => {
      for (const name of Object.keys(header)) if (name.startsWith('vision_tower')) delete header[name];
    });
    const { tuned } = await stagesOf([{ name: 'tuned', model, adapters: [join(model, 'lora')] }]);
    await expect(savedForm(tuned, { isWhole: true })).rejects.toThrow(/saved in full: it changes model.vision_tower/);
  });

  test('of a vision-language merge has its processor, its template and its settings', async () => {
    const { it } = await stagesOf([baseOf('qwen2_vl'), tunedOf('qwen2_vl'), mix('it', 'slerp', ['base', 'tuned'])]);
    const { folder } = await savedForm(it, { isFloat32: true });
    const saved = await reopened(folder);
    await expectSameWeights(saved, it);
    expect(saved.assembly.processor).toEqual(it.assembly.processor);
    expect(saved.assembly.chatTemplate).toEqual(it.assembly.chatTemplate);
    const settings = readFileSync(join(towerPath('qwen2_vl'), 'generation_config.json'));
    expect(Buffer.from(await bytesAt(folder, 'generation_config.json'))).toEqual(settings);
  });
});

test("an adapter's template and end tokens replace the base's, wherever the base keeps them", async () => {
  const [model, lora] = [copyOf(modelPath('headless-f32')), copyOf(join(FIXTURES, 'adapters/resized'))];
  write('generation_config.json', { eos_token_id: 2, temperature: 0.7 }, model);
  write('config.json', { eos_token_id: [2, 7] }, lora);
  const settings = readJson(join(lora, 'tokenizer_config.json'));
  write('tokenizer_config.json', { ...settings, chat_template: 'stale' }, lora);
  write('chat_template.jinja', 'new', lora);
  const { it } = await stagesOf([{ name: 'it', model, adapters: [lora] }]);
  const { folder } = await savedForm(it);
  expect(await jsonAt(folder, 'tokenizer_config.json')).toEqual(settings);
  expect(await jsonAt(folder, 'generation_config.json')).toEqual({ eos_token_id: [2, 7], temperature: 0.7 });
  expect((await reopened(folder)).assembly.chatTemplate.source).toBe('new');
});

test.each([
  ['BF16', 0x7f7f],
  ['F16', 0x7bff],
])('%s takes the nearest value, and the even one at a tie', (dtype, largest) => {
  const valueOf = (bits) => widen(dtype, new Uint8Array(Uint16Array.of(bits).buffer))[0];
  const rounded = (value, to = new Uint8Array(2)) => narrow(dtype, Float32Array.of(value), to) && to[0] + 256 * to[1];
  const between = fc.property(fc.nat(largest - 1), fc.constantFrom(0, 0x8000), (size, sign) => {
    const at = (share) => rounded((1 - share) * valueOf(sign + size) + share * valueOf(sign + size + 1)) - sign - size;
    expect([0, 0.49, 0.5, 0.51, 1].map(at)).toEqual([0, 0, size % 2, 1, 1]);
  });
  fc.assert(between, {
    seed: 1,
    numRuns: 1000,
    examples: [
      [0, 0],
      [0x3ff, 0],
      [largest - 1, 0],
    ],
  });
  expect(rounded(1.5 * valueOf(largest) - 0.5 * valueOf(largest - 1))).toBe(false);
});
