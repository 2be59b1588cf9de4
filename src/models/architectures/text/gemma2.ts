/** A llama with extra norms after attention and the MLP, soft caps, a scaled embedding, and a sliding window in every other layer. */
import * as v from 'valibot';
import { Flag, parseConfig, Positive, refuseIfSet, Size } from '../config';
import {
  attention,
  decoder,
  DECODER_FIELDS,
  gatedMlp,
  plainLayer,
  WINDOW_FIELDS,
  windowsOf,
  type Layer,
} from '../decoder';
import { scope, type Architecture, type Model, type Net, type Scope, type Tensor } from '../net';

export const Gemma2Config = v.object({
  ...DECODER_FIELDS,
  ...WINDOW_FIELDS,
  num_key_value_heads: v.optional(Size, 4),
  head_dim: v.optional(Size, 256),
  hidden_activation: v.optional(v.string(), 'gelu_pytorch_tanh'),
  max_position_embeddings: v.optional(Size, 8192),
  tie_word_embeddings: v.optional(v.boolean(), true),
  attention_bias: Flag,
  query_pre_attn_scalar: v.optional(Positive, 256),
  attn_logit_softcapping: v.optional(v.nullable(Positive), 50),
  final_logit_softcapping: v.optional(v.nullable(Positive), 30),
});

type Gemma = v.InferOutput<typeof Gemma2Config>;

function block(net: Net, x: Tensor, at: Scope, layer: Layer): Tensor {
  const norm = (input: Tensor, module: string): Tensor => net.rmsNorm(input, at(module), layer.norm);
  const update = attention(net, norm(x, 'input_layernorm'), scope(at('self_attn')), layer);
  const attended = net.add(x, norm(update, 'post_attention_layernorm'));
  const mixed = gatedMlp(net, norm(attended, 'pre_feedforward_layernorm'), scope(at('mlp')), layer);
  return net.add(attended, norm(mixed, 'post_feedforward_layernorm'));
}

export function gemmaLayer(config: Gemma): Layer {
  return {
    ...plainLayer({ ...config, hidden_act: config.hidden_activation }),
    norm: { epsilon: config.rms_norm_eps, offset: 1 },
    scale: config.query_pre_attn_scalar ** -0.5,
    cap: config.attn_logit_softcapping ?? undefined,
    biases: { queryKeyValue: config.attention_bias, output: config.attention_bias },
  };
}

export function gemmaDecoder(config: Gemma, layerAt: (index: number) => Layer): Model {
  const logitCap = config.final_logit_softcapping ?? undefined;
  return decoder(config, layerAt, { block, embeddingScale: Math.sqrt(config.hidden_size), logitCap });
}

export const gemma2: Architecture = (json) => {
  refuseIfSet(json, 'use_bidirectional_attention');
  const config = parseConfig(Gemma2Config, json);
  const layer = gemmaLayer(config);
  const windows = windowsOf(config, (index) => index % 2 === 0);
  return gemmaDecoder(config, (index) => ({ ...layer, window: windows[index] }));
};
