/** A llama without biases, whose every layer has a sliding window. */
import * as v from 'valibot';
import { parseConfig, refuseIfSet, Size } from './config';
import { decoder, DECODER_FIELDS, plainLayer, WINDOW_FIELDS } from './decoder';
import type { Architecture } from './net';

const Config = v.object({
  ...DECODER_FIELDS,
  num_key_value_heads: v.optional(v.nullable(Size), 8),
  max_position_embeddings: v.optional(Size, 131072),
  sliding_window: WINDOW_FIELDS.sliding_window,
});

export const mistral: Architecture = (json) => {
  // With this setting, transformers builds a different architecture.
  refuseIfSet(json, 'layer_types');
  const config = parseConfig(Config, json);
  const layer = { ...plainLayer(config), window: config.sliding_window ?? undefined };
  return decoder(config, () => layer);
};
