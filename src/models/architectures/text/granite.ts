/**
 * A llama with factors on its embedding, attention, residuals and logits. Granite 4 also fuses the halves of its
 * MLP, and may have Mamba-2 layers.
 */
import * as v from 'valibot';
import { InputError } from '../../../common/errors';
import { ELSEWHERE, parseConfig, Positive, Size } from '../config';
import { decoder, fusedMlp, plainLayer, preNormBlock, type Block, type Layer } from '../decoder';
import { layerTypesOf, LayerTypes } from '../layer-types';
import { LlamaConfig, llamaBiases } from './llama';
import { mamba, MAMBA_FIELDS } from './mamba';
import type { Architecture, Model } from '../net';

const Factor = v.optional(Positive, 1);

const Config = v.object({
  ...LlamaConfig.entries,
  embedding_multiplier: Factor,
  attention_multiplier: Factor,
  residual_multiplier: Factor,
  logits_scaling: Factor,
});

const Granite4Config = v.object({
  ...Config.entries,
  ...MAMBA_FIELDS,
  shared_intermediate_size: v.optional(Size, 1024),
  position_embedding_type: v.nullish(v.string()),
  num_local_experts: v.optional(v.number(), 8),
  layer_types: LayerTypes,
});

/** transformers 5 renamed the layer types. */
const ATTENTION_TYPES = ['attention', 'full_attention'];

function graniteDecoder(
  config: v.InferOutput<typeof Config>,
  changes: Partial<Layer> = {},
  blockAt?: (index: number) => Block,
): Model {
  const layer = {
    ...plainLayer(config),
    biases: llamaBiases(config),
    scale: config.attention_multiplier,
    residualScale: config.residual_multiplier,
    ...changes,
  };
  const scales = { embeddingScale: config.embedding_multiplier, logitScale: 1 / config.logits_scaling };
  return decoder(config, () => layer, { ...scales, blockAt });
}

export const granite: Architecture = (json) => graniteDecoder(parseConfig(Config, json));

/** One `model_type` covers the dense models, the hybrids and the mixtures of experts. */
export const granite4: Architecture = (json) => {
  const config = parseConfig(Granite4Config, json);
  if (config.num_local_experts > 0) {
    throw new InputError(
      `this Granite is a mixture of experts ("num_local_experts"), which Ebbline does not compute. ${ELSEWHERE}`,
    );
  }
  const changes = { mlpWidth: config.shared_intermediate_size, skipsRope: config.position_embedding_type !== 'rope' };
  const mlp = { mlp: fusedMlp('input_linear', 'output_linear'), mlpModule: 'shared_mlp' };
  const types = layerTypesOf(config, [...ATTENTION_TYPES, 'mamba', 'linear_attention'], () => 'mamba');
  const blocks = types.map((type) =>
    preNormBlock(ATTENTION_TYPES.includes(type) ? mlp : { ...mlp, attend: mamba(config), attendModule: 'mamba' }),
  );
  return graniteDecoder(config, changes, (index) => blocks[index]!);
};
