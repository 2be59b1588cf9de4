import * as v from 'valibot';
import { InputError } from '../../errors';
import { activationNamed, LayerCount, parseConfig, Size } from './config';
import {
  scope,
  type Activation,
  type Architecture,
  type Attention,
  type Net,
  type Rope,
  type Scope,
  type Tensor,
} from './net';
import { ROPE_FIELDS, ropeOf } from './rope';

const Config = v.object({
  vocab_size: Size,
  hidden_size: Size,
  intermediate_size: Size,
  num_hidden_layers: LayerCount,
  num_attention_heads: Size,
  num_key_value_heads: v.nullish(Size),
  head_dim: v.nullish(Size),
  hidden_act: v.optional(v.string(), 'silu'),
  max_position_embeddings: v.optional(Size, 2048),
  rms_norm_eps: v.optional(v.number(), 1e-6),
  tie_word_embeddings: v.optional(v.boolean(), false),
  attention_bias: v.optional(v.boolean(), false),
  mlp_bias: v.optional(v.boolean(), false),
  ...ROPE_FIELDS,
});

type Llama = v.InferOutput<typeof Config> & Attention & { rope: Rope; activation: Activation };

function attention(net: Net, x: Tensor, at: Scope, llama: Llama): Tensor {
  const project = (module: string, heads: number): Tensor =>
    net.linear(x, at(module), heads * llama.rope.headWidth, llama.attention_bias);
  const query = net.rope(project('q_proj', llama.heads), llama.rope);
  const key = net.rope(project('k_proj', llama.keyValueHeads), llama.rope);
  const attended = net.attend(query, key, project('v_proj', llama.keyValueHeads), llama);
  return net.linear(attended, at('o_proj'), x.width, llama.attention_bias);
}

function gatedMlp(net: Net, x: Tensor, at: Scope, llama: Llama): Tensor {
  const widen = (module: string): Tensor => net.linear(x, at(module), llama.intermediate_size, llama.mlp_bias);
  const gated = net.multiply(net.activate(widen('gate_proj'), llama.activation), widen('up_proj'));
  return net.linear(gated, at('down_proj'), x.width, llama.mlp_bias);
}

function block(net: Net, x: Tensor, at: Scope, llama: Llama): Tensor {
  const norm = (input: Tensor, module: string): Tensor => net.rmsNorm(input, at(module), llama.rms_norm_eps);
  const attended = net.add(x, attention(net, norm(x, 'input_layernorm'), scope(at('self_attn')), llama));
  return net.add(attended, gatedMlp(net, norm(attended, 'post_attention_layernorm'), scope(at('mlp')), llama));
}

export const llama: Architecture = (json) => {
  const config = parseConfig(Config, json);
  const heads = config.num_attention_heads;
  const keyValueHeads = config.num_key_value_heads ?? heads;
  if (heads % keyValueHeads !== 0) {
    throw new InputError(`${heads} heads cannot share ${keyValueHeads} key heads. Check "num_key_value_heads".`);
  }
  const rope = ropeOf(config, config.head_dim ?? Math.floor(config.hidden_size / heads));
  const settings = { ...config, heads, keyValueHeads, rope, activation: activationNamed(config.hidden_act) };
  return {
    contextLength: config.max_position_embeddings,
    vocabulary: config.vocab_size,
    head: { module: 'lm_head', embedding: 'model.embed_tokens', isTied: config.tie_word_embeddings },
    prefix: 'model.',
    buffers: /\.rotary_emb\.(inv_freq|cos_cached|sin_cached)$/,
    describe(net, headModule) {
      let x = net.embed('model.embed_tokens', config.vocab_size, config.hidden_size);
      for (let layer = 0; layer < config.num_hidden_layers; layer++) {
        x = block(net, x, scope(`model.layers.${layer}`), settings);
      }
      net.predict(net.rmsNorm(x, 'model.norm', config.rms_norm_eps), headModule, config.vocab_size);
    },
  };
};
