/**
 * Turns a GGUF file's settings into the config.json that computes what llama.cpp computes. Where the converter drops a
 * setting, such as Mistral's sliding window, llama.cpp runs without it, and so does Ebbline.
 */
import { InputError } from '../../common/errors';
import { list } from '../../common/words';
import type { Header } from './header';

type Config = Record<string, unknown>;

/** The file's setting of this name, without the architecture's prefix. */
type Setting = (key: string) => number | undefined;

export interface Family {
  /** What it adds to the settings that all families share. */
  config(setting: Setting, shared: Config): Config;
  /** The converter puts the two channels of each RoPE pair next to each other. */
  pairsChannels?: boolean;
  /** The converter adds this to the weights of each norm. */
  addedToNorms?: number;
  /** The file's names for a layer's modules, where they are not Llama's. */
  modules?: Record<string, string>;
}

export const SERVE = 'Give the stage the checkpoint that it was made from, or serve the file with llama-server.';

const POST_NORMS = { post_attention_layernorm: 'post_attention_norm', post_feedforward_layernorm: 'post_ffw_norm' };

const GEMMA = {
  addedToNorms: 1,
  modules: { ...POST_NORMS, pre_feedforward_layernorm: 'ffn_norm' },
};

/** The file does not hold the scale of attention. It differs only in the 27B models, which are known by their depth. */
function gemmaConfig(setting: Setting, shared: Config, layersOf27B: number): Config {
  const is27B = setting('block_count') === layersOf27B;
  return {
    query_pre_attn_scalar: is27B ? setting('embedding_length')! / setting('attention.head_count')! : shared.head_dim,
    sliding_window: setting('attention.sliding_window') || null,
    final_logit_softcapping: setting('final_logit_softcapping') || null,
  };
}

/** By `general.architecture`. Mistral is converted as a Llama. */
const FAMILIES: Record<string, Family> = {
  llama: { pairsChannels: true, config: () => ({ model_type: 'llama' }) },
  qwen2: { config: () => ({ model_type: 'qwen2' }) },
  qwen3: { config: () => ({ model_type: 'qwen3' }) },
  gemma2: {
    ...GEMMA,
    config: (setting, shared) => ({
      ...gemmaConfig(setting, shared, 46),
      model_type: 'gemma2',
      attn_logit_softcapping: setting('attn_logit_softcapping') ?? 50,
      final_logit_softcapping: setting('final_logit_softcapping') ?? 30,
      sliding_window: setting('attention.sliding_window') ?? 4096,
    }),
  },
  gemma3: {
    ...GEMMA,
    config: (setting, shared) => ({
      ...gemmaConfig(setting, shared, 62),
      model_type: 'gemma3_text',
      rope_local_base_freq: setting('rope.freq_base_swa'),
    }),
  },
  smollm3: { pairsChannels: true, config: () => ({ model_type: 'smollm3' }) },
  granite: {
    pairsChannels: true,
    config: (setting, shared) => ({
      model_type: 'granite',
      embedding_multiplier: setting('embedding_scale'),
      attention_multiplier: setting('attention.scale') ?? Number(shared.head_dim) ** -0.5,
      residual_multiplier: setting('residual_scale'),
      logits_scaling: setting('logit_scale'),
    }),
  },
  phi3: {
    modules: { qkv_proj: 'attn_qkv', gate_up_proj: 'ffn_up' },
    config: (setting) => ({
      model_type: 'phi3',
      original_max_position_embeddings: setting('rope.scaling.original_context_length'),
    }),
  },
  olmo2: { modules: POST_NORMS, config: () => ({ model_type: 'olmo2' }) },
};

/** These change the arithmetic in ways that no family here computes. */
const REFUSED = [
  'expert_count',
  'attention.sliding_window_pattern',
  'rope.scaling.yarn_attn_factor',
  'rope.scaling.yarn_ext_factor',
  'rope.scaling.yarn_log_multiplier',
];

/** The values of the tensors that hold a RoPE scaling, by their names without ".weight". */
export type RopeTensors = Partial<Record<string, number[]>>;

function ropeScaling(setting: (key: string) => unknown, tensors: RopeTensors): Config {
  const amplitude = setting('rope.scaling.attn_factor');
  if (tensors.rope_factors_short)
    return { rope_type: 'longrope', short_factor: tensors.rope_factors_short, attention_factor: amplitude ?? 1 };
  if (amplitude)
    throw new InputError(`its setting "rope.scaling.attn_factor" is supported only with LongRoPE. ${SERVE}`);
  const factor = setting('rope.scaling.factor') ?? setting('rope.scale_linear');
  const type = setting('rope.scaling.type') ?? 'linear';
  if (type === 'none' || (type === 'linear' && !factor)) return {};
  return {
    rope_type: type,
    factor,
    original_max_position_embeddings: setting('rope.scaling.original_context_length'),
    beta_fast: setting('rope.scaling.yarn_beta_fast'),
    beta_slow: setting('rope.scaling.yarn_beta_slow'),
    truncate: setting('rope.scaling.yarn_truncate'),
  };
}

const NEEDED = ['context_length', 'embedding_length', 'block_count', 'attention.head_count'];

export interface Described {
  family: Family;
  config: Config;
  headWidth: number;
}

export function describe(header: Header, rope: RopeTensors): Described {
  const { metadata, tensors } = header;
  const architecture = String(metadata['general.architecture']);
  if (!Object.hasOwn(FAMILIES, architecture)) {
    throw new InputError(
      `its architecture is "${architecture}", and Ebbline reads GGUF files of ${list(Object.keys(FAMILIES))}. ${SERVE}`,
    );
  }
  const given = (key: string): unknown => metadata[`${architecture}.${key}`];
  const setting: Setting = (key) => {
    // Some settings are listed for each layer.
    const [value, other] = new Set([given(key)].flat());
    if (other !== undefined) throw new InputError(`its layers differ in "${architecture}.${key}". ${SERVE}`);
    return value === undefined ? undefined : Number(value);
  };
  // Granite uses this setting to turn RoPE off.
  const assumed = ['attention.causal', ...(architecture === 'granite' ? ['rope.scaling.finetuned'] : [])];
  const refused = REFUSED.find(given) ?? assumed.find((key) => given(key) === false);
  if (refused) throw new InputError(`its setting "${architecture}.${refused}" is not supported. ${SERVE}`);
  const missing = NEEDED.find((key) => !setting(key));
  if (missing) throw new InputError(`it has no number for "${architecture}.${missing}". Convert the checkpoint again.`);

  const headWidth = setting('attention.key_length') ?? setting('embedding_length')! / setting('attention.head_count')!;
  const shared = {
    vocab_size: tensors.get('token_embd.weight')?.shape[0],
    hidden_size: setting('embedding_length'),
    intermediate_size: tensors.get('blk.0.ffn_down.weight')?.shape[1],
    attention_bias: tensors.has('blk.0.attn_q.bias'),
    mlp_bias: tensors.has('blk.0.ffn_up.bias'),
    num_hidden_layers: setting('block_count'),
    num_attention_heads: setting('attention.head_count'),
    num_key_value_heads: setting('attention.head_count_kv') ?? setting('attention.head_count'),
    head_dim: headWidth,
    max_position_embeddings: setting('context_length'),
    rms_norm_eps: setting('attention.layer_norm_rms_epsilon'),
    tie_word_embeddings: !tensors.has('output.weight'),
    rope_theta: setting('rope.freq_base') ?? 10000,
    rope_scaling: { ...ropeScaling(given, rope), frequency_divisors: rope.rope_freqs },
    partial_rotary_factor: (setting('rope.dimension_count') ?? headWidth) / headWidth,
  };
  const family = FAMILIES[architecture]!;
  return { family, headWidth, config: { ...shared, ...family.config(setting, shared) } };
}
