/**
 * Gemma 3 with wider heads in its full layers, and norms on the values. The small models also give each layer an
 * embedding of its own, and their last layers attend to the keys and values of earlier ones.
 */
import * as v from 'valibot';
import { InputError } from '../../../common/errors';
import { range } from '../../../common/numbers';
import { ELSEWHERE, Flag, parseConfig, Positive, refuseIfSet, Size } from '../config';
import { decoder, DECODER_FIELDS, gatedMlp, plainLayer, type Layer } from '../decoder';
import { layerTypesOf, LayerTypes } from '../layer-types';
import { scope, type Architecture, type Net, type Scope, type Tensor } from '../net';
import { ropeOf, RopeSettings, ropeTypeOf } from '../rope';
import { textPart, withoutNesting } from '../text-part';

const Count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const Heads = v.strictObject({ head_dim: v.optional(Size), num_key_value_heads: v.optional(Size) });

const Config = v.object({
  ...DECODER_FIELDS,
  num_key_value_heads: v.optional(Size, 4),
  head_dim: v.optional(Size, 256),
  global_head_dim: v.optional(Size, 512),
  num_global_key_value_heads: v.nullish(Size),
  per_layer_config: v.optional(v.nullable(v.record(v.string(), Heads))),
  hidden_activation: v.optional(v.string(), 'gelu_pytorch_tanh'),
  max_position_embeddings: v.optional(Size, 131072),
  tie_word_embeddings: v.optional(v.boolean(), true),
  attention_bias: Flag,
  attention_k_eq_v: Flag,
  sliding_window: v.optional(Size, 512),
  layer_types: LayerTypes,
  final_logit_softcapping: v.nullish(Positive),
  vocab_size_per_layer_input: v.optional(Size, 262144),
  hidden_size_per_layer_input: v.optional(v.nullable(Count), 256),
  num_kv_shared_layers: v.optional(Count, 0),
  use_double_wide_mlp: Flag,
  rope_parameters: v.nullish(v.strictObject({ full_attention: RopeSettings, sliding_attention: RopeSettings }), {
    full_attention: { rope_type: 'proportional', partial_rotary_factor: 0.25, rope_theta: 1e6 },
    sliding_attention: { rope_theta: 1e4 },
  }),
});

type Gemma4 = v.InferOutput<typeof Config>;

const TYPES = ['full_attention', 'sliding_attention'] as const;
type Type = (typeof TYPES)[number];

/** "Proportional" RoPE has the frequencies of a whole head, and leaves the slowest pairs still. */
const gemmaRopeOf: typeof ropeOf = (config, headWidth) => {
  const { partial_rotary_factor: share = 1, ...settings } = config.rope_parameters ?? {};
  if (ropeTypeOf(settings) !== 'proportional') return ropeOf(config, headWidth);
  const linear = { ...settings, rope_type: 'linear', factor: settings.factor ?? 1 };
  const rope = ropeOf({ ...config, rope_parameters: linear }, headWidth);
  return { ...rope, frequencies: rope.frequencies.fill(0, Math.floor((share * headWidth) / 2)) };
};

/** Newer configs list the heads layer by layer. Older ones have settings for the full layers. */
function headsOf(config: Gemma4, types: Type[], type: Type): v.InferOutput<typeof Heads> {
  if (config.per_layer_config === undefined) {
    const heads = config.attention_k_eq_v ? config.num_global_key_value_heads : undefined;
    return type === 'full_attention'
      ? { head_dim: config.global_head_dim, ...(heads && { num_key_value_heads: heads }) }
      : {};
  }
  const listed = new Map(Object.entries(config.per_layer_config ?? {}).map(([index, own]) => [Number(index), own]));
  const all = types.flatMap((own, index) => (own === type ? (listed.get(index) ?? {}) : []));
  if (new Set(all.map((own) => `${own.head_dim} ${own.num_key_value_heads}`)).size <= 1) return all[0] ?? {};
  throw new InputError(`"per_layer_config" gives different heads to layers of the type ${type}. ${ELSEWHERE}`);
}

function layerOf(config: Gemma4, types: Type[], type: Type): Layer {
  const own = { ...config, ...headsOf(config, types, type), hidden_act: config.hidden_activation };
  return {
    ...plainLayer({ ...own, rope_parameters: config.rope_parameters[type] }, gemmaRopeOf),
    scale: 1,
    window: type === 'sliding_attention' ? config.sliding_window : undefined,
    biases: { queryKeyValue: config.attention_bias, output: config.attention_bias },
  };
}

function heads(net: Net, x: Tensor, module: string, count: number, { rope, biases }: Layer): Tensor {
  return net.linear(x, module, count * rope.headWidth, biases.queryKeyValue);
}

function rotated(net: Net, x: Tensor, module: string, { rope, norm }: Layer): Tensor {
  return net.rope(net.rmsNorm(x, module, norm, rope.headWidth), rope);
}

function keysAndValues(net: Net, x: Tensor, at: Scope, layer: Layer, isOneProjection: boolean): [Tensor, Tensor] {
  const key = heads(net, x, at('k_proj'), layer.keyValueHeads, layer);
  const value = isOneProjection ? key : heads(net, x, at('v_proj'), layer.keyValueHeads, layer);
  return [rotated(net, key, at('k_norm'), layer), net.normalise(value, layer.norm.epsilon, layer.rope.headWidth)];
}

/** Every layer's own input, side by side: half from a table, and half projected from the embedding. */
function layerInputs(net: Net, embedded: Tensor, config: Gemma4, width: number): Tensor {
  const all = config.num_hidden_layers * width;
  const table = net.embedTokens('model.embed_tokens_per_layer', config.vocab_size_per_layer_input, all);
  const projected = net.scale(net.linear(embedded, 'model.per_layer_model_projection', all), embedded.width ** -0.5);
  const normal = net.rmsNorm(projected, 'model.per_layer_projection_norm', { epsilon: config.rms_norm_eps }, width);
  return net.scale(net.add(normal, net.scale(table, Math.sqrt(width))), Math.SQRT1_2);
}

export const gemma4: Architecture = (json) => {
  if (json.enable_moe_block) {
    throw new InputError(
      `this Gemma is a mixture of experts ("enable_moe_block"), which Ebbline does not compute. ${ELSEWHERE}`,
    );
  }
  // The setting "vision" concerns only an image's tokens.
  if (json.use_bidirectional_attention !== 'vision') refuseIfSet(json, 'use_bidirectional_attention');
  const config = parseConfig(Config, json);
  const { num_hidden_layers: depth, hidden_size: width, hidden_size_per_layer_input: ownWidth } = config;
  // transformers makes the last layer a full one, whatever the config says.
  const types = layerTypesOf(config, TYPES, (index) => TYPES[(index + 1) % 6 === 0 ? 0 : 1]).with(-1, 'full_attention');
  const layers = new Map(TYPES.map((type) => [type, layerOf(config, types, type)]));
  const firstSharing = depth - config.num_kv_shared_layers;
  if (types.some((type) => types.indexOf(type) >= firstSharing)) {
    throw new InputError(
      'some layers have no earlier layer of their type to share keys with. Check "num_kv_shared_layers".',
    );
  }
  if (ownWidth && config.vocab_size_per_layer_input < config.vocab_size) {
    throw new InputError('some tokens have no embedding for each layer. Check "vocab_size_per_layer_input".');
  }

  function describe(net: Net, headModule: string): void {
    let x = net.scale(net.embedTokens('model.embed_tokens', config.vocab_size, width), Math.sqrt(width));
    const inputs = ownWidth ? layerInputs(net, x, config, ownWidth) : undefined;
    const latest = new Map<Type, [Tensor, Tensor]>();
    for (const [index, type] of types.entries()) {
      const [at, layer, isSharing] = [scope(`model.layers.${index}`), layers.get(type)!, index >= firstSharing];
      const norm = (input: Tensor, module: string): Tensor => net.rmsNorm(input, at(module), layer.norm);
      const [normal, own] = [norm(x, 'input_layernorm'), scope(at('self_attn'))];
      const query = rotated(net, heads(net, normal, own('q_proj'), layer.heads, layer), own('q_norm'), layer);
      if (!isSharing)
        latest.set(type, keysAndValues(net, normal, own, layer, config.attention_k_eq_v && !layer.window));
      const attended = net.attend(query, ...latest.get(type)!, layer);
      x = net.add(x, norm(net.linear(attended, own('o_proj'), width, layer.biases.output), 'post_attention_layernorm'));

      const mlp = { ...layer, mlpWidth: layer.mlpWidth * (isSharing && config.use_double_wide_mlp ? 2 : 1) };
      const mixed = gatedMlp(net, norm(x, 'pre_feedforward_layernorm'), scope(at('mlp')), mlp);
      x = net.add(x, norm(mixed, 'post_feedforward_layernorm'));
      if (inputs && ownWidth) {
        const gate = net.activate(net.linear(x, at('per_layer_input_gate'), ownWidth), layer.activation);
        const gated = net.multiply(gate, net.slice(inputs, index * ownWidth, ownWidth));
        x = net.add(x, norm(net.linear(gated, at('per_layer_projection'), width), 'post_per_layer_input_norm'));
      }
      x = net.scaleByWeight(x, at('layer_scalar'));
    }
    const last = net.rmsNorm(x, 'model.norm', { epsilon: config.rms_norm_eps });
    net.logits(last, headModule, config.vocab_size, config.final_logit_softcapping ?? undefined);
  }

  // The published checkpoints have keys and values in the sharing layers too.
  const sharing = range(depth).slice(firstSharing).join('|');
  const unused = new RegExp(String.raw`^model\.layers\.(${sharing})\.self_attn\.[kv]_`);
  const model = decoder({ ...config, rope_parameters: null }, (index) => layers.get(types[index]!)!);
  return { ...model, describe, rename: withoutNesting, unused };
};

export const gemma4Text: Architecture = (json) => textPart(gemma4, json, { tie_word_embeddings: true });

/** The same decoder without embeddings for each layer, and with other defaults. */
export const gemma4Unified: Architecture = (json) =>
  gemma4({ max_position_embeddings: 262144, sliding_window: 1024, ...json, hidden_size_per_layer_input: 0 });

export const gemma4UnifiedText: Architecture = (json) => textPart(gemma4Unified, json, { tie_word_embeddings: true });
