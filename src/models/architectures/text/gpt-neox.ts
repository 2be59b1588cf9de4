import * as v from 'valibot';
import { activationNamed, Flag, headWidthOf, LayerCount, parseConfig, Positive, Size } from '../config';
import { scope, type Architecture, type Net, type Scope, type Tensor } from '../net';
import type { Activation, Rope } from '../operations';
import { partialRopeOf, ROPE_BUFFERS, ROPE_FIELDS, Share } from '../rope';

const Config = v.object({
  vocab_size: Size,
  hidden_size: Size,
  intermediate_size: Size,
  num_hidden_layers: LayerCount,
  num_attention_heads: Size,
  hidden_act: v.optional(v.string(), 'gelu'),
  max_position_embeddings: v.optional(Size, 2048),
  layer_norm_eps: v.optional(v.number(), 1e-5),
  use_parallel_residual: v.optional(v.boolean(), true),
  attention_bias: v.optional(v.boolean(), true),
  tie_word_embeddings: Flag,
  rotary_emb_base: v.optional(Positive),
  rotary_pct: v.optional(Share, 0.25),
  ...ROPE_FIELDS,
});

type Layer = v.InferOutput<typeof Config> & { rope: Rope; activation: Activation };

function attention(net: Net, x: Tensor, at: Scope, layer: Layer): Tensor {
  const { num_attention_heads: heads, attention_bias: hasBias, rope } = layer;
  const [query, key, value] = net.splitQkv(net.linear(x, at('query_key_value'), 3 * x.width, hasBias), heads);
  const attended = net.attend(net.rope(query, rope), net.rope(key, rope), value, { heads });
  return net.linear(attended, at('dense'), x.width, hasBias);
}

function mlp(net: Net, x: Tensor, at: Scope, layer: Layer): Tensor {
  const widened = net.linear(x, at('dense_h_to_4h'), layer.intermediate_size, true);
  return net.linear(net.activate(widened, layer.activation), at('dense_4h_to_h'), x.width, true);
}

function block(net: Net, x: Tensor, at: Scope, layer: Layer): Tensor {
  const norm = (input: Tensor, module: string): Tensor => net.layerNorm(input, at(module), layer.layer_norm_eps);
  const attended = net.add(x, attention(net, norm(x, 'input_layernorm'), scope(at('attention')), layer));
  const forMlp = norm(layer.use_parallel_residual ? x : attended, 'post_attention_layernorm');
  return net.add(attended, mlp(net, forMlp, scope(at('mlp')), layer));
}

/** transformers 5 calls the head "lm_head". mlx-lm puts everything under "model", and calls the layers "h". */
const rename = (tensor: string): string =>
  tensor
    .replace(/^(lm_head|model\.embed_out)\./, 'embed_out.')
    .replace(/^model\.h\./, 'gpt_neox.layers.')
    .replace(/^model\./, 'gpt_neox.');

export const gptNeox: Architecture = (json) => {
  const config = parseConfig(Config, json);
  const rope = partialRopeOf(
    { ...config, rope_theta: config.rotary_emb_base, partial_rotary_factor: config.rotary_pct },
    headWidthOf(config.hidden_size, config.num_attention_heads, 'num_attention_heads'),
  );
  const layer = { ...config, rope, activation: activationNamed(config.hidden_act) };
  return {
    contextLength: config.max_position_embeddings,
    vocabulary: config.vocab_size,
    head: { module: 'embed_out', embedding: 'gpt_neox.embed_in', isTied: config.tie_word_embeddings },
    prefix: 'gpt_neox.',
    rename,
    buffers: new RegExp(String.raw`\.attention\.(bias|masked_bias)$|${ROPE_BUFFERS.source}`),
    describe(net, headModule) {
      let x = net.embedTokens('gpt_neox.embed_in', config.vocab_size, config.hidden_size);
      for (let index = 0; index < config.num_hidden_layers; index++) {
        x = block(net, x, scope(`gpt_neox.layers.${index}`), layer);
      }
      net.logits(net.layerNorm(x, 'gpt_neox.final_layer_norm', config.layer_norm_eps), headModule, config.vocab_size);
    },
  };
};
