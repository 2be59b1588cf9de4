import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { identify } from '../../src/models/checkpoint';
import { checkpointAt, copyModel, editWeights, modelPath } from '../support/models/checkpoints';
import { write } from '../support/studies';

const NORM = 'model.norm.weight';

test.each([
  [{ model_type: 'mamba' }, 'config.json: the architecture "mamba" is not supported'],
  [{ rope_scaling: { type: 'longrope' } }, 'the RoPE scaling "longrope" is not supported'],
  [{ rope_parameters: { rope_type: 'dynamic', factor: 2 } }, 'the RoPE scaling "dynamic" is not supported'],
  [{ rope_interleaved: true }, 'rope_interleaved'],
  [{ partial_rotary_factor: 0.5 }, 'partial_rotary_factor'],
  [{ hidden_act: 'mish' }, 'the activation "mish" is not supported'],
  [{ quantization_config: { quant_method: 'gptq' } }, 'already quantized'],
  [{ auto_map: { AutoModelForCausalLM: 'modeling.Mine' } }, 'code of its own'],
  [{ hidden_size: undefined }, '"hidden_size" is missing'],
  [{ num_hidden_layers: 3 }, 'the tensor model.layers.2.input_layernorm.weight (and 8 others) is missing'],
  [
    { num_hidden_layers: 1 },
    'the tensor model.layers.1.input_layernorm.weight (and 8 others) is no part of this architecture',
  ],
  [{ tie_word_embeddings: false }, 'the tensor lm_head.weight is missing'],
  [{ intermediate_size: 96 }, 'has the shape [80, 64], not [96, 64]'],
])('the config %j is refused', async (config, message) => {
  await expect(checkpointAt(copyModel('tied-bf16', config))).rejects.toThrow(message);
});

test('a known buffer is passed over, and any other spare tensor refused', async () => {
  const withSpare = (name: string) =>
    checkpointAt(editWeights(copyModel('tied-bf16'), (header) => (header[name] = header[NORM])));
  await expect(withSpare('model.layers.0.self_attn.rotary_emb.inv_freq')).resolves.toHaveProperty('contextLength', 256);
  await expect(withSpare('model.layers.0.self_attn.q_norm.weight')).rejects.toThrow('q_norm.weight is no part');
});

test('a type that is not a float is refused', async () => {
  const folder = editWeights(copyModel('tied-bf16'), (header) => (header[NORM].dtype = 'F8_E4M3'));
  await expect(checkpointAt(folder)).rejects.toThrow('model.norm.weight is stored as F8_E4M3');
});

test('a stored head wins over a config that ties it', async () => {
  const { blueprint } = await checkpointAt(copyModel('sharded-f16', { tie_word_embeddings: true }));
  expect(blueprint.headModule).toBe('lm_head');
});

test.each([
  ['tied-bf16', (at) => rmSync(at('config.json')), 'there is no config.json'],
  ['tied-bf16', (at) => rmSync(at('tokenizer.json')), 'there is no tokenizer.json. Copy'],
  [
    'tied-bf16',
    (at) => renameSync(at('model.safetensors'), at('pytorch_model.bin')),
    'pytorch_model.bin: the file is cut off or damaged (it does not start as the files of torch.save do)',
  ],
  [
    'tied-bf16',
    (at) => write('model.safetensors', 'version https://git-lfs.github.com/spec/v1', at('')),
    'git lfs pull',
  ],
  [
    'sharded-f16',
    (at) => rmSync(at('model-00002-of-00003.safetensors')),
    'the shard model-00002-of-00003.safetensors is missing',
  ],
])('a folder that lacks something (%#) says what', async (name, spoil, message) => {
  const folder = copyModel(name);
  spoil((file: string) => join(folder, file));
  await expect(checkpointAt(folder)).rejects.toThrow(message);
});

test("the end tokens are generation_config.json's, else config.json's", async () => {
  const folder = copyModel('tied-bf16', { eos_token_id: 7 });
  expect((await checkpointAt(folder)).blueprint.tokenizer.eosIds).toEqual([7]);
  write('generation_config.json', { eos_token_id: [8, 9] }, folder);
  expect((await checkpointAt(folder)).blueprint.tokenizer.eosIds).toEqual([8, 9]);
});

test("the chat template is chat_template.jinja, else tokenizer_config.json's default one", async () => {
  const folder = copyModel('tied-bf16');
  const templates = [
    { name: 'tools', template: 'a' },
    { name: 'default', template: 'b' },
  ];
  write(
    'tokenizer_config.json',
    { eos_token: { content: '<e>' }, add_bos_token: true, chat_template: templates },
    folder,
  );
  expect((await checkpointAt(folder)).chatTemplate).toEqual({ source: 'b', specialTokens: { eos_token: '<e>' } });
  write('chat_template.jinja', 'c', folder);
  expect((await checkpointAt(folder)).chatTemplate.source).toBe('c');
});

test('the fingerprint follows content, not place', async () => {
  const retokenized = copyModel('tied-bf16');
  write('tokenizer_config.json', { bos_token: 'a' }, retokenized);
  const folders = [
    modelPath('tied-bf16'),
    copyModel('tied-bf16'),
    copyModel('tied-bf16', { rms_norm_eps: 0.1 }),
    editWeights(copyModel('tied-bf16'), (_, data) => (data[100] ^= 1)),
    retokenized,
  ];
  const prints = await Promise.all(
    folders.map(async (folder) => (await identify(await checkpointAt(folder))).fingerprint),
  );
  expect(prints[1]).toBe(prints[0]);
  expect(new Set(prints).size).toBe(4);
});
