import { readdirSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { peftFormat } from '../../src/models/adapters/peft';
import { checkpointAt, copyModel, copyOf, editWeights, modelPath } from '../support/models/checkpoints';
import { exportPath } from '../support/models/exports';
import { FIXTURES } from '../support/paths';
import { ranHere } from '../support/results/results';
import { readJson, tinyStudy, write } from '../support/studies';
import { QUESTIONS, visionPath } from '../support/models/vision';

const [quiz] = tinyStudy().tasks;
const LORA = join(FIXTURES, 'adapters/lora');

/** As Notepad saves. */
function marked(folder: string) {
  const copy = copyOf(folder);
  for (const name of readdirSync(copy).filter((name) => /\.(json|jinja)$/.test(name))) {
    write(name, `\uFEFF${readFileSync(join(copy, name), 'utf8').replaceAll('\n', '\r\n')}`, copy);
  }
  return copy;
}

test.each([
  ['shards', (at) => ({ model: at(modelPath('sharded-f16')) }), quiz],
  ['an adapter', (at) => ({ model: at(modelPath('headless-f32')), adapters: [at(LORA)] }), quiz],
  ['an export', (at) => ({ model: at(exportPath('qwen2-q4')) }), quiz],
  ['a vision model', (at) => ({ model: at(visionPath('idefics3')) }), QUESTIONS],
])('with a byte-order mark and CRLF, the files of %s read as the clean ones', async (_, stageAt, task) => {
  const [clean, saved] = [String, marked].map((at) =>
    ranHere({ stages: [{ name: 'one', ...stageAt(at) }], tasks: [task], limit: 2 }),
  );
  expect((await saved).result.responses).toEqual((await clean).result.responses);
});

test.each([
  ['config.json', 10],
  ['tokenizer_config.json', 10],
  ['model.safetensors.index.json', 10],
  ['chat_template.jinja', 10],
  ['tokenizer.json', 200],
])('a %s past %d MB is refused', async (name, limit) => {
  const folder = copyModel('sharded-f16');
  truncateSync(write(name, '{}', folder), (limit + 1) * 1e6);
  await expect(checkpointAt(folder)).rejects.toThrow(`${name}: at ${limit + 1} MB it is past the limit of ${limit} MB`);
});

test('a config that is nested too deeply is refused', async () => {
  const folder = copyModel('tied-bf16');
  write('config.json', `{"model_type":${'['.repeat(1e5)}${']'.repeat(1e5)}}`, folder);
  await expect(checkpointAt(folder)).rejects.toThrow(/config.json: .* nested past the limit/);
});

test('a tensor that lies in two shards is refused', async () => {
  const [folder, shard] = [copyModel('sharded-f16'), 'model-00001-of-00003.safetensors'];
  const { weight_map } = readJson(join(folder, 'model.safetensors.index.json'));
  const name = Object.keys(weight_map).find((name) => weight_map[name] !== shard);
  editWeights(folder, (header) => (header[name] = { dtype: 'F16', shape: [1], data_offsets: [0, 2] }), shard);
  await expect(checkpointAt(folder)).rejects.toThrow(`the tensor ${name} is both in`);
});

const peft = (change: object) => peftFormat({ ...readJson(join(LORA, 'adapter_config.json')), ...change });

// With those that the fixtures compute, these are all fields of PEFT 0.22's LoraConfig that bear on a forward pass.
test.each([
  ['alora_invocation_tokens', [1]],
  ['arrow_config', {}],
  ['kasa_config', {}],
  ['layer_replication', [[0, 1]]],
  ['megatron_config', { tensor_model_parallel_size: 2 }],
  ['monteclora_config', {}],
  ['target_parameters', ['mlp.experts']],
  ['use_bdlora', {}],
  ['use_qalora', true],
  ['velora_config', {}],
  ['an_option_to_come', 1],
  ...['pissa', 'pissa_niter_4', 'OLoRA', 'loftq', 'corda', 'astra', 'lora_ga'].map((init) => [
    'init_lora_weights',
    init,
  ]),
  ...['q_proj\\Z', '\\Amodel.*', 'x{,2}q_proj', '(?P<x>q_proj)'].map((pattern) => ['alpha_pattern', { [pattern]: 2 }]),
])("PEFT's %s: %j is refused by name", (option, value) => {
  expect(() => peft({ [option]: value })).toThrow(`"${option}"`);
});

test.each([
  ['model.embed_tokens', false],
  ['transformer.wte', true],
])('with "ensure_weight_tying", a saved %s comes apart from the head: %s', (module, isCopy) => {
  const format = peft({ ensure_weight_tying: true, modules_to_save: [module] });
  expect(format.meaningOf(`base_model.model.${module}.weight`)).toEqual({ tensor: `${module}.weight`, isCopy });
});
