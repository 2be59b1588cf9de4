import * as v from 'valibot';
import { activationNamed, Flag, headWidthOf, LayerCount, parseConfig, refuseIfSet, Size } from '../config';
import { scope, type Architecture, type Net, type Scope, type Tensor } from '../net';
import type { Activation } from '../operations';

const Config = v.object({
  vocab_size: Size,
  n_embd: Size,
  n_inner: v.nullish(Size),
  n_layer: LayerCount,
  n_head: Size,
  n_positions: v.optional(Size, 1024),
  activation_function: v.optional(v.string(), 'gelu_new'),
  layer_norm_epsilon: v.optional(v.number(), 1e-5),
  scale_attn_weights: v.optional(v.boolean(), true),
  scale_attn_by_inverse_layer_idx: Flag,
  tie_word_embeddings: v.optional(v.boolean(), true),
});

type Layer = v.InferOutput<typeof Config> & { activation: Activation; scale: number };

function attention(net: Net, x: Tensor, at: Scope, { n_head: heads, scale }: Layer): Tensor {
  const [query, key, value] = net.splitQkv(net.conv1d(x, at('c_attn'), 3 * x.width), 1);
  return net.conv1d(net.attend(query, key, value, { heads, scale }), at('c_proj'), x.width);
}

function mlp(net: Net, x: Tensor, at: Scope, layer: Layer): Tensor {
  const widened = net.conv1d(x, at('c_fc'), layer.n_inner ?? 4 * x.width);
  return net.conv1d(net.activate(widened, layer.activation), at('c_proj'), x.width);
}

function block(net: Net, x: Tensor, at: Scope, layer: Layer): Tensor {
  const norm = (input: Tensor, module: string): Tensor => net.layerNorm(input, at(module), layer.layer_norm_epsilon);
  const attended = net.add(x, attention(net, norm(x, 'ln_1'), scope(at('attn')), layer));
  return net.add(attended, mlp(net, norm(attended, 'ln_2'), scope(at('mlp')), layer));
}

export const gpt2: Architecture = (json) => {
  refuseIfSet(json, 'add_cross_attention');
  const config = parseConfig(Config, json);
  const activation = activationNamed(config.activation_function);
  const headWidth = headWidthOf(config.n_embd, config.n_head, 'n_head');
  const scaleAt = (index: number): number =>
    (config.scale_attn_weights ? headWidth ** -0.5 : 1) / (config.scale_attn_by_inverse_layer_idx ? index + 1 : 1);
  return {
    contextLength: config.n_positions,
    vocabulary: config.vocab_size,
    head: { module: 'lm_head', embedding: 'transformer.wte', isTied: config.tie_word_embeddings },
    prefix: 'transformer.',
    buffers: /\.attn\.(bias|masked_bias)$/,
    describe(net, headModule) {
      let x = net.add(
        net.embedTokens('transformer.wte', config.vocab_size, config.n_embd),
        net.embedPositions('transformer.wpe', config.n_positions, config.n_embd),
      );
      for (let index = 0; index < config.n_layer; index++) {
        x = block(net, x, scope(`transformer.h.${index}`), { ...config, activation, scale: scaleAt(index) });
      }
      net.logits(net.layerNorm(x, 'transformer.ln_f', config.layer_norm_epsilon), headModule, config.vocab_size);
    },
  };
};
