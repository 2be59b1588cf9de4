/** Small models with seeded weights whose layers cache more than keys and values. They need no file, so a page can run them. */
import { scramble } from '../../../src/common/numbers';
import { modelOf } from '../../../src/models/architectures/architectures';
import { recordDecoder } from '../../../src/models/architectures/net';
import { shapesOf } from '../../../src/models/architectures/shapes';
import { randomWeights } from './random-weights';

const VOCABULARY = 16;

const SIZES = {
  vocab_size: VOCABULARY,
  hidden_size: 32,
  intermediate_size: 32,
  num_attention_heads: 2,
  num_key_value_heads: 1,
  head_dim: 16,
};

export const HYBRIDS = {
  qwen3_5_text: {
    ...SIZES,
    layer_types: ['linear_attention', 'full_attention'],
    ...{ linear_num_key_heads: 2, linear_num_value_heads: 4, linear_key_head_dim: 8, linear_value_head_dim: 8 },
    rms_norm_eps: 1e-3,
  },
  lfm2: { ...SIZES, layer_types: ['conv', 'full_attention', 'conv'], block_multiple_of: 32 },
  granitemoehybrid: {
    ...SIZES,
    layer_types: ['mamba', 'attention', 'mamba'],
    ...{ mamba_n_heads: 4, mamba_n_groups: 2, mamba_d_state: 8, num_local_experts: 0, shared_intermediate_size: 32 },
  },
  gemma4_text: {
    ...SIZES,
    layer_types: ['sliding_attention', 'full_attention', 'sliding_attention', 'full_attention'],
    ...{ sliding_window: 5, global_head_dim: 32, num_kv_shared_layers: 2 },
    ...{ vocab_size_per_layer_input: VOCABULARY, hidden_size_per_layer_input: 8 },
  },
};

/** From a head that remembers thousands of tokens to one that forgets at once. */
const LOG_RATES = Float32Array.of(-8, -3, 0, 4);

export function hybridPlan(type: string, precision = 'f32') {
  const config = HYBRIDS[type];
  const model = modelOf({ ...config, model_type: type, num_hidden_layers: config.layer_types.length });
  const random = randomWeights(shapesOf(model));
  const weights = async (name, ...rows) => (name.endsWith('A_log') ? LOG_RATES : random(name, ...rows));
  return { operations: recordDecoder(model), precision, weights };
}

export const textOf = (length: number, seed: number): number[] =>
  Array.from({ length }, (_, place) => scramble(1e4 * seed + place) % VOCABULARY);

export async function collect(steps) {
  const all = [];
  for await (const { completed } of steps) completed.forEach((values, index) => (all[index] = values));
  return all;
}
