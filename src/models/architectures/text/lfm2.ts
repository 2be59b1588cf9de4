/** Most layers have a short convolution between two gates in place of attention. */
import * as v from 'valibot';
import { Flag, parseConfig, Positive, Quads, Size } from '../config';
import { decoder, DECODER_FIELDS, plainLayer, type Block } from '../decoder';
import { layerTypesOf, LayerTypes } from '../layer-types';
import { scope, type Architecture, type Tensor } from '../net';
import { textPart } from '../text-part';

const Config = v.object({
  ...DECODER_FIELDS,
  hidden_size: Quads,
  intermediate_size: v.optional(Size, 12288),
  num_key_value_heads: v.optional(Size, 8),
  max_position_embeddings: v.optional(Size, 128000),
  tie_word_embeddings: v.optional(v.boolean(), true),
  tie_embedding: v.optional(v.boolean()),
  rope_theta: v.nullish(Positive, 1e6),
  norm_eps: v.optional(v.number(), 1e-5),
  conv_bias: Flag,
  conv_L_cache: v.optional(Size, 3),
  block_ff_dim: v.optional(Size),
  block_auto_adjust_ff_dim: v.optional(v.boolean(), true),
  block_ffn_dim_multiplier: v.optional(v.nullable(Positive), 1),
  block_multiple_of: v.optional(Size, 256),
  full_attn_idxs: v.nullish(v.array(v.number())),
  layer_types: LayerTypes,
});

type Lfm2 = v.InferOutput<typeof Config>;

function mlpWidthOf(config: Lfm2): number {
  const { block_ffn_dim_multiplier: factor, block_multiple_of: step } = config;
  const given = config.block_ff_dim ?? config.intermediate_size;
  if (!config.block_auto_adjust_ff_dim) return given;
  const narrower = Math.floor((2 * given) / 3);
  return factor ? step * Math.ceil(Math.floor(factor * narrower) / step) : narrower;
}

const attention: Block = (net, x, at, layer) => {
  const { rope, norm, heads, keyValueHeads } = layer;
  const project = (part: string, count: number): Tensor => net.linear(x, at(`${part}_proj`), count * rope.headWidth);
  const rotate = (part: string, count: number): Tensor =>
    net.rope(net.rmsNorm(project(part, count), at(`${part}_layernorm`), norm, rope.headWidth), rope);
  const attended = net.attend(rotate('q', heads), rotate('k', keyValueHeads), project('v', keyValueHeads), layer);
  return net.linear(attended, at('out_proj'), x.width);
};

function shortConvolution({ conv_L_cache: taps, conv_bias: hasBias }: Lfm2): Block {
  return (net, x, at) => {
    const projected = net.linear(x, at('in_proj'), 3 * x.width, hasBias);
    const third = (part: number): Tensor => net.slice(projected, part * x.width, x.width);
    const mixed = net.convolve(net.multiply(third(0), third(2)), at('conv'), taps, hasBias);
    return net.linear(net.multiply(third(1), mixed), at('out_proj'), x.width, hasBias);
  };
}

function blockWith(mix: Block, module: string): Block {
  return (net, x, at, layer) => {
    const norm = (input: Tensor, name: string): Tensor => net.rmsNorm(input, at(name), layer.norm);
    const mixed = net.add(x, mix(net, norm(x, 'operator_norm'), scope(at(module)), layer));
    const normal = norm(mixed, 'ffn_norm');
    const widen = (name: string): Tensor => net.linear(normal, at(`feed_forward.${name}`), layer.mlpWidth);
    const gated = net.multiply(net.activate(widen('w1'), 'silu'), widen('w3'));
    return net.add(mixed, net.linear(gated, at('feed_forward.w2'), x.width));
  };
}

export const lfm2: Architecture = (json) => {
  const config = parseConfig(Config, json);
  const layer = { ...plainLayer(config), norm: { epsilon: config.norm_eps }, mlpWidth: mlpWidthOf(config) };
  const blocks = {
    full_attention: blockWith(attention, 'self_attn'),
    conv: blockWith(shortConvolution(config), 'conv'),
  };
  const types = layerTypesOf(config, ['full_attention', 'conv'], (index) =>
    (config.full_attn_idxs?.includes(index) ?? true) ? 'full_attention' : 'conv',
  );
  return decoder({ ...config, tie_word_embeddings: config.tie_embedding ?? config.tie_word_embeddings }, () => layer, {
    blockAt: (index) => blocks[types[index]!],
    lastNorm: 'embedding_norm',
  });
};

export const lfm2VlText: Architecture = (json) => textPart(lfm2, json, { tie_word_embeddings: true });
