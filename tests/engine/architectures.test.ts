import { describe, expect, test } from 'vitest';
import { modelOf } from '../../src/models/architectures/architectures';
import { recordDecoder } from '../../src/models/architectures/net';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { IS_HARDWARE } from '../support/adapter';
import {
  caseNamed,
  cases,
  checkpointWith,
  generation,
  tasks,
  withVocabularyTimes,
} from '../support/models/architectures';
import { checkpointAt, editWeights } from '../support/models/checkpoints';
import { engineFor, logLikelihoods, promptOf, responsesTo, rowsOf } from '../support/models/engines';
import { describeWith } from '../support/needs';
import { IS_WHOLE } from '../support/paths';

const generations = rowsOf('rows/quiz.jsonl').map((row) => ({
  kind: 'generation',
  context: promptOf(row),
  ...generation,
}));

// Passes are short, so that sliding windows and positions reach back into the cache.
const runtimeOn = async (kind) => ({ ...(await nodeRuntime(kind)), passTokens: 24, dequantizedBytes: 0 });

const runsOf = (spelling) =>
  cases.flatMap(({ name, configs, expected }) =>
    Object.keys(expected).map((precision) => [name, precision, configs[spelling], expected[precision]]),
  );

function testParity(runs, runtimeOf) {
  test.each(runs)(
    '%s at %s scores and generates as the harness does',
    async (_, precision, config, { items, texts }) => {
      const runtime = await runtimeOf();
      const engine = await engineFor(checkpointWith(config), runtime, precision);
      for (const [index, task] of tasks.entries()) {
        // Quantized weights meet 16-bit inputs on WASM, whose errors add up over a document's tokens.
        const digits = runtime.device.kind === 'wasm' && precision !== 'f32' && task.window ? 1 : 2;
        const expected = items[index].map((item) => item.logLikelihoods.map((value) => expect.closeTo(value, digits)));
        expect(await logLikelihoods(engine, task)).toEqual(expected);
      }
      expect((await responsesTo(engine, generations)).map(({ text }) => text)).toEqual(texts);
    },
  );
}

describe.each([
  ['native', '4'],
  ['wasm', '5'],
])('on %s, with the config as transformers %s spells it', (kind, spelling) =>
  testParity(runsOf(spelling), () => runtimeOn(kind)),
);

/** A software adapter is slow, so it usually gets only those whose operations the tests in Chromium leave out. */
const ON_SOFTWARE = ['gpt2 f32', 'gpt_neox f32', 'phi3 f32'];

describeWith(['adapter'], 'on WebGPU in Node', () => {
  const passedChecks = new Set();
  const runs = runsOf('5').filter((run) => IS_WHOLE || IS_HARDWARE || ON_SOFTWARE.includes(`${run[0]} ${run[1]}`));
  testParity(runs, async () => ({ ...(await runtimeOn('webgpu')), passedChecks }));
});

test("a vocabulary of Gemma 3's size is joined from its slices", async () => {
  const { configs, expected } = caseNamed('gemma3_text');
  const engine = await engineFor(withVocabularyTimes(656, configs[5]), await nodeRuntime('native'));
  const diluted = expected.f32.items[1].map((item) => [
    expect.closeTo(item.logLikelihoods[0] - item.tokens * Math.log(656), 2),
  ]);
  expect(await logLikelihoods(engine, tasks[1])).toEqual(diluted);
});

test.each([
  ['llama', { rope_scaling: { rope_type: 'llama3', factor: 8 } }, 'the RoPE scaling lacks "low_freq_factor"'],
  ['llama', { model_type: 'mixtral' }, /"mixtral" is not supported. Serve .* "endpoint" .* ONNX export/],
  ['llama', { rope_scaling: { type: 'longrope' } }, 'the RoPE scaling "longrope" is not supported'],
  ['smollm3', { no_rope_layers: [1] }, '"no_rope_layers" lists 1 layer, not 2'],
  ['granitemoehybrid', { time_step_limit: [0.001, 0.1] }, '"time_step_limit.0" cannot be 0.001'],
  ['granitemoehybrid', { mamba_n_heads: 6 }, 'Check "mamba_n_heads"'],
  ['granitemoehybrid', { num_local_experts: 64 }, /a mixture of experts .* "endpoint"/],
  ['phi3', { partial_rotary_factor: 1 }, '"short_factor" has 8 values, not 16'],
  ['phi3', { auto_map: { AutoModelForCausalLM: 'modeling_mine.Phi3ForCausalLM' } }, 'code of its own'],
  ['olmo3', { rope_scaling: null, rope_parameters: { rope_type: 'yarn', factor: 8 } }, 'Rename it to "rope_scaling"'],
  ['ministral3', { quantization_config: { quant_method: 'fp8' } }, 'whose name may end in "-BF16"'],
  [
    'qwen2',
    { layer_types: ['full_attention', 'linear_attention'] },
    'the layer type "linear_attention" is not supported',
  ],
  ['qwen2', { layer_types: ['full_attention'] }, '"layer_types" lists 1 layer, not 2'],
  ['qwen3', { layer_types: ['full_attention', 'sliding_attention'] }, 'no window is in use'],
  ['gemma2', { hidden_activation: 'mish' }, 'the activation "mish" is not supported'],
  ['gemma2', { use_bidirectional_attention: true }, '"use_bidirectional_attention" is not supported'],
  ['gemma3_text', { use_bidirectional_attention: true }, '"use_bidirectional_attention" is not supported'],
  ['gemma3_text', { attn_logit_softcapping: 50 }, '"attn_logit_softcapping" is not supported'],
  ['gemma3_text', { rope_parameters: { rope_type: 'linear', factor: 2 } }, '"rope_parameters.rope_type" cannot be'],
  ['qwen3_5_text', { layer_types: ['conv', 'conv', 'conv'] }, 'the layer type "conv" is not supported'],
  ['qwen3_5_text', { linear_num_key_heads: 3 }, '4 heads cannot share 3 key heads'],
  ['qwen3_5_text', { linear_key_head_dim: 6 }, '"linear_key_head_dim" cannot be 6'],
  ['qwen3_5_text', { model_type: 'qwen3_5_moe_text' }, /"qwen3_5_moe_text" .* "endpoint"/],
  ['lfm2', { layer_types: ['conv'] }, '"layer_types" lists 1 layer, not 3'],
  ['gemma4_text', { enable_moe_block: true }, /a mixture of experts .* "endpoint"/],
  ['gemma4_text', { use_bidirectional_attention: 'all' }, '"use_bidirectional_attention" is not supported'],
  ['gemma4_text', { num_kv_shared_layers: 3 }, 'no earlier layer of their type'],
  ['gemma4_text', { vocab_size_per_layer_input: 300 }, 'Check "vocab_size_per_layer_input"'],
  ['gemma4_text', { per_layer_config: { 1: { head_dim: 32 } } }, 'different heads to layers of the type full'],
  ['gpt2', { add_cross_attention: true }, '"add_cross_attention" is not supported'],
  ['gpt2', { n_head: 5 }, 'cannot be split into 5 heads. Check "n_head"'],
  ['gpt_neox', { rope_scaling: { type: 'dynamic', factor: 2 } }, 'the RoPE scaling "dynamic" is not supported'],
  ['gpt_neox', { rotary_pct: 0.2 }, 'cannot take 3 channels'],
])('%s with %j is refused', (name, change, message) => {
  expect(() => modelOf({ ...caseNamed(name).configs[4], ...change })).toThrow(message);
});

test.each(['phi3', 'ministral3'])("%s's context ends where its arithmetic would change with the length", (name) => {
  for (const config of Object.values(caseNamed(name).configs)) {
    expect([config.max_position_embeddings, modelOf(config).contextLength]).toEqual([512, 128]);
  }
});

test.each([
  ['ministral', { model_type: 'mistral' }],
  ['phi3', { auto_map: { AutoModelForCausalLM: 'microsoft/Phi-4-mini-instruct--modeling_phi3.Phi3ForCausalLM' } }],
])('%s is the same model with %j, as in transformers', (name, change) => {
  const config = caseNamed(name).configs[4];
  expect(recordDecoder(modelOf({ ...config, ...change }))).toEqual(recordDecoder(modelOf(config)));
});

test.each([
  ['gpt2', 'transformer.ln_f.bias', ['attn.bias', 'attn.masked_bias'].map((name) => `transformer.h.0.${name}`)],
  [
    'gpt_neox',
    'gpt_neox.final_layer_norm.bias',
    ['bias', 'masked_bias', 'rotary_emb.inv_freq'].map((name) => `gpt_neox.layers.0.attention.${name}`),
  ],
])('the masks and tables that an older %s checkpoint stores are passed over', async (name, like, buffers) => {
  const folder = editWeights(checkpointWith(caseNamed(name).configs[4]), (header) =>
    buffers.forEach((buffer) => (header[buffer] = header[like])),
  );
  await expect(checkpointAt(folder)).resolves.toHaveProperty('contextLength', 128);
});
