/** Most layers have a gated delta rule in place of attention. The others gate their attention's output. */
import * as v from 'valibot';
import { InputError } from '../../../common/errors';
import { Flag, parseConfig, Quads, Size } from '../config';
import { attendHeads, decoder, DECODER_FIELDS, plainLayer, preNormBlock, type Block } from '../decoder';
import { layerTypesOf, LayerTypes } from '../layer-types';
import type { Architecture, Tensor } from '../net';
import { partialRopeOf, Share } from '../rope';
import { textPart, withoutNesting } from '../text-part';

const Config = v.object({
  ...DECODER_FIELDS,
  num_key_value_heads: v.optional(Size, 4),
  head_dim: v.optional(Size, 256),
  max_position_embeddings: v.optional(Size, 32768),
  partial_rotary_factor: v.nullish(Share, 0.25),
  attention_bias: Flag,
  layer_types: LayerTypes,
  full_attention_interval: v.optional(Size, 4),
  linear_conv_kernel_dim: v.optional(Size, 4),
  linear_key_head_dim: v.optional(Quads, 128),
  linear_value_head_dim: v.optional(Quads, 128),
  linear_num_key_heads: v.optional(Size, 16),
  linear_num_value_heads: v.optional(Size, 32),
});

/** This is added to a query's or a key's squared length, before it is scaled to the length 1. */
const LENGTH_EPSILON = 1e-6;
/** The layers that predict further tokens for speculative decoding, and the tower. */
const UNUSED = /^(mtp|model\.visual)\./;

/** Each head's query is followed by its gate. */
const gatedAttention: Block = (net, x, at, layer) => {
  const [{ heads, biases }, { headWidth }] = [layer, layer.rope];
  const linear = (module: string, width: number): Tensor => net.linear(x, at(module), width, biases.queryKeyValue);
  const both = linear('q_proj', 2 * heads * headWidth);
  const attended = attendHeads(
    net,
    (part, width) => (part === 'q' ? net.slice(both, 0, headWidth, heads) : linear(`${part}_proj`, width)),
    at,
    layer,
  );
  const gated = net.gate(attended, net.slice(both, headWidth, headWidth, heads));
  return net.linear(gated, at('o_proj'), x.width, biases.output);
};

function gatedDeltaNet(config: v.InferOutput<typeof Config>): Block {
  const { linear_num_value_heads: heads, linear_num_key_heads: keyHeads } = config;
  const { linear_key_head_dim: keyWidth, linear_value_head_dim: valueWidth } = config;
  if (heads % keyHeads !== 0) {
    throw new InputError(`${heads} heads cannot share ${keyHeads} key heads. Check "linear_num_key_heads".`);
  }
  const [keys, values] = [keyHeads * keyWidth, heads * valueWidth];
  return (net, x, at, { activation, norm }) => {
    const projected = net.linear(x, at('in_proj_qkv'), 2 * keys + values);
    const [step, strength] = [net.linear(x, at('in_proj_a'), heads), net.linear(x, at('in_proj_b'), heads)];
    const gate = net.activate(net.linear(x, at('in_proj_z'), values), 'silu');
    const mixed = net.activate(net.convolve(projected, at('conv1d'), config.linear_conv_kernel_dim), activation);
    const withLength = (start: number, length: number): Tensor =>
      net.scale(
        net.normalise(net.slice(mixed, start, keys), LENGTH_EPSILON / keyWidth, keyWidth),
        length / Math.sqrt(keyWidth),
      );
    const [query, key, value] = [
      withLength(0, keyWidth ** -0.5),
      withLength(keys, 1),
      net.slice(mixed, 2 * keys, values),
    ];
    const read = net.recur({ query, key, value, step, strength }, at, { heads, keyHeads });
    const normal = net.rmsNorm(read, at('norm'), { epsilon: norm.epsilon }, valueWidth);
    return net.linear(net.multiply(normal, gate), at('out_proj'), x.width);
  };
}

export const qwen35: Architecture = (json) => {
  const config = parseConfig(Config, json);
  const layer = {
    ...plainLayer(config, partialRopeOf),
    norm: { epsilon: config.rms_norm_eps, offset: 1 },
    hasHeadNorm: true,
    biases: { queryKeyValue: config.attention_bias, output: config.attention_bias },
  };
  const blocks = {
    full_attention: preNormBlock({ attend: gatedAttention }),
    linear_attention: preNormBlock({ attend: gatedDeltaNet(config), attendModule: 'linear_attn' }),
  };
  const types = layerTypesOf(config, ['full_attention', 'linear_attention'], (index) =>
    (index + 1) % config.full_attention_interval === 0 ? 'full_attention' : 'linear_attention',
  );
  // transformers saves the decoder under the multimodal model's names, even without the tower.
  const model = decoder(config, () => layer, { blockAt: (index) => blocks[types[index]!] });
  return { ...model, rename: withoutNesting, unused: UNUSED };
};

export const qwen35Text: Architecture = (json) => textPart(qwen35, json);
