/** A llama with factors on its embedding, attention, residuals and logits. Granite 4 also fuses the halves of its MLP. */
import * as v from 'valibot';
import { InputError } from '../../common/errors';
import { ELSEWHERE, parseConfig, Positive, Size } from './config';
import { decoder, fusedMlp, plainLayer, preNormBlock, type Block, type Layer } from './decoder';
import { LlamaConfig, llamaBiases } from './llama';
import type { Architecture, Model } from './net';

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
  shared_intermediate_size: v.optional(Size, 1024),
  position_embedding_type: v.nullish(v.string()),
  num_local_experts: v.optional(v.number(), 8),
  layer_types: v.nullish(v.array(v.string()), ['mamba']),
});

function graniteDecoder(config: v.InferOutput<typeof Config>, changes: Partial<Layer> = {}, block?: Block): Model {
  const layer = {
    ...plainLayer(config),
    biases: llamaBiases(config),
    scale: config.attention_multiplier,
    residualScale: config.residual_multiplier,
    ...changes,
  };
  const scales = { embeddingScale: config.embedding_multiplier, logitScale: 1 / config.logits_scaling };
  return decoder(config, () => layer, { ...scales, block });
}

export const granite: Architecture = (json) => graniteDecoder(parseConfig(Config, json));

/** One `model_type` covers the dense models, the hybrids and the mixtures of experts. */
export const granite4: Architecture = (json) => {
  const config = parseConfig(Granite4Config, json);
  if (config.layer_types.some((type) => type !== 'attention' && type !== 'full_attention')) {
    throw new InputError(`this Granite has Mamba layers ("layer_types"), which Ebbline does not compute. ${ELSEWHERE}`);
  }
  if (config.num_local_experts > 0) {
    throw new InputError(
      `this Granite is a mixture of experts ("num_local_experts"), which Ebbline does not compute. ${ELSEWHERE}`,
    );
  }
  const changes = { mlpWidth: config.shared_intermediate_size, skipsRope: config.position_embedding_type !== 'rope' };
  const block = preNormBlock({ mlp: fusedMlp('input_linear', 'output_linear'), mlpModule: 'shared_mlp' });
  return graniteDecoder(config, changes, block);
};
