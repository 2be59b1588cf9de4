/** The parts that llama and its descendants share, named as their checkpoints name them. */
import * as v from 'valibot';
import { InputError } from '../../common/errors';
import { range } from '../../common/numbers';
import { activationNamed, Flag, LayerCount, Size } from './config';
import { layerTypesOf, LayerTypes } from './layer-types';
import { scope, type AttentionSettings, type Model, type Net, type Scope, type Tensor } from './net';
import type { Activation, Rope } from './operations';
import { ROPE_BUFFERS, ROPE_FIELDS, ropeOf } from './rope';

/** The defaults are llama's. Other architectures override the ones that differ. */
export const DECODER_FIELDS = {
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
  tie_word_embeddings: Flag,
  ...ROPE_FIELDS,
};

type DecoderConfig = v.InferOutput<v.ObjectSchema<typeof DECODER_FIELDS, undefined>>;

export interface Layer extends AttentionSettings {
  keyValueHeads: number;
  rope: Rope;
  /** The layer knows no positions, and `rope` gives only the width of its heads. */
  skipsRope?: boolean;
  norm: { epsilon: number; offset?: number };
  /** Each head's query and key are normalised before RoPE. */
  hasHeadNorm?: boolean;
  /** Multiplies what attention and the MLP add to their input. */
  residualScale?: number;
  mlpWidth: number;
  activation: Activation;
  biases: { queryKeyValue?: boolean; output?: boolean; mlp?: boolean };
}

/** A llama's layer, which other architectures amend. */
export function plainLayer(config: DecoderConfig, ropeFor = ropeOf): Layer {
  const heads = config.num_attention_heads;
  const keyValueHeads = config.num_key_value_heads ?? heads;
  if (heads % keyValueHeads !== 0) {
    throw new InputError(`${heads} heads cannot share ${keyValueHeads} key heads. Check "num_key_value_heads".`);
  }
  return {
    heads,
    keyValueHeads,
    rope: ropeFor(config, config.head_dim ?? Math.floor(config.hidden_size / heads)),
    norm: { epsilon: config.rms_norm_eps },
    mlpWidth: config.intermediate_size,
    activation: activationNamed(config.hidden_act),
    biases: {},
  };
}

const LAYER_TYPES = ['full_attention', 'sliding_attention'];

export const WINDOW_FIELDS = {
  sliding_window: v.optional(v.nullable(Size), 4096),
  layer_types: LayerTypes,
};

type WindowConfig = v.InferOutput<v.ObjectSchema<typeof WINDOW_FIELDS, undefined>> & { num_hidden_layers: number };

/** Each layer's sliding window, if it has one. For a config without `layer_types`, the architecture's rule decides. */
export function windowsOf(config: WindowConfig, slidesByRule: (index: number) => boolean): (number | undefined)[] {
  const { layer_types: types, num_hidden_layers: layers, sliding_window: window } = config;
  if (!types) return range(layers).map((index) => (window && slidesByRule(index) ? window : undefined));
  return layerTypesOf(config, LAYER_TYPES, () => 'full_attention').map((type) => {
    if (type === 'full_attention') return undefined;
    if (window) return window;
    throw new InputError('"layer_types" has sliding layers, but no window is in use. Check "sliding_window".');
  });
}

/** Gives the query, the key or the value, which has `width` channels. */
export type Projection = (part: 'q' | 'k' | 'v', width: number) => Tensor;

/** Attention between its projections, for an architecture that fuses, gates or names those in its own way. */
export function attendHeads(net: Net, project: Projection, at: Scope, layer: Layer): Tensor {
  const { rope, heads, keyValueHeads } = layer;
  const prepared = (part: 'q' | 'k', count: number): Tensor => {
    let x = project(part, count * rope.headWidth);
    if (layer.hasHeadNorm) x = net.rmsNorm(x, at(`${part}_norm`), layer.norm, rope.headWidth);
    return layer.skipsRope ? x : net.rope(x, rope);
  };
  const [query, key] = [prepared('q', heads), prepared('k', keyValueHeads)];
  return net.attend(query, key, project('v', keyValueHeads * rope.headWidth), layer);
}

export function attention(net: Net, x: Tensor, at: Scope, layer: Layer): Tensor {
  const project: Projection = (part, width) => net.linear(x, at(`${part}_proj`), width, layer.biases.queryKeyValue);
  return net.linear(attendHeads(net, project, at, layer), at('o_proj'), x.width, layer.biases.output);
}

type MlpSettings = Pick<Layer, 'mlpWidth' | 'activation' | 'biases'>;

export function gatedMlp(net: Net, x: Tensor, at: Scope, { mlpWidth, activation, biases }: MlpSettings): Tensor {
  const widen = (module: string): Tensor => net.linear(x, at(module), mlpWidth, biases.mlp);
  const gated = net.multiply(net.activate(widen('gate_proj'), activation), widen('up_proj'));
  return net.linear(gated, at('down_proj'), x.width, biases.mlp);
}

/** A layer, or its attention or its MLP. */
export type Block = (net: Net, x: Tensor, at: Scope, layer: Layer) => Tensor;

/** A gated MLP whose first matrix holds the gate and then the values. */
export function fusedMlp(widening: string, narrowing: string): Block {
  return (net, x, at, { mlpWidth, activation }) => {
    const fused = net.linear(x, at(widening), 2 * mlpWidth);
    const gate = net.activate(net.slice(fused, 0, mlpWidth), activation);
    return net.linear(net.multiply(gate, net.slice(fused, mlpWidth, mlpWidth)), at(narrowing), x.width);
  };
}

/** A llama's block, which normalises the input of its attention and of its MLP. */
export function preNormBlock({
  attend = attention,
  mlp = gatedMlp as Block,
  attendModule = 'self_attn',
  mlpModule = 'mlp',
} = {}): Block {
  return (net, x, at, layer) => {
    const step = (input: Tensor, norm: string, part: Block, module: string): Tensor => {
      const update = part(net, net.rmsNorm(input, at(norm), layer.norm), scope(at(module)), layer);
      return net.add(input, layer.residualScale ? net.scale(update, layer.residualScale) : update);
    };
    return step(step(x, 'input_layernorm', attend, attendModule), 'post_attention_layernorm', mlp, mlpModule);
  };
}

interface DecoderOptions {
  /** The module that holds everything but the head. */
  root?: string;
  block?: Block;
  /** For layers of several kinds. */
  blockAt?(index: number): Block;
  lastNorm?: string;
  embeddingScale?: number;
  logitScale?: number;
  logitCap?: number;
}

export function decoder(
  config: DecoderConfig,
  layerAt: (index: number) => Layer,
  {
    root = 'model',
    block = preNormBlock(),
    blockAt = () => block,
    lastNorm = 'norm',
    embeddingScale,
    logitScale,
    logitCap,
  }: DecoderOptions = {},
): Model {
  return {
    contextLength: config.max_position_embeddings,
    vocabulary: config.vocab_size,
    head: { module: 'lm_head', embedding: `${root}.embed_tokens`, isTied: config.tie_word_embeddings },
    prefix: 'model.',
    buffers: ROPE_BUFFERS,
    describe(net, headModule, afterLayer = (x) => x) {
      let x = net.embedTokens(`${root}.embed_tokens`, config.vocab_size, config.hidden_size);
      if (embeddingScale) x = net.scale(x, embeddingScale);
      for (let index = 0; index < config.num_hidden_layers; index++) {
        x = afterLayer(blockAt(index)(net, x, scope(`${root}.layers.${index}`), layerAt(index)), index);
      }
      x = net.rmsNorm(x, `${root}.${lastNorm}`, layerAt(0).norm);
      net.logits(logitScale ? net.scale(x, logitScale) : x, headModule, config.vocab_size, logitCap);
    },
  };
}
