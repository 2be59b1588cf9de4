/** A llama without biases, whose layers have a sliding window. Ministral lists the layers that do. */
import * as v from 'valibot';
import { parseConfig, Size } from '../config';
import { decoder, DECODER_FIELDS, plainLayer, WINDOW_FIELDS, windowsOf } from '../decoder';
import type { Architecture } from '../net';

const Config = v.object({
  ...DECODER_FIELDS,
  ...WINDOW_FIELDS,
  num_key_value_heads: v.optional(v.nullable(Size), 8),
  max_position_embeddings: v.optional(Size, 131072),
});

export const mistral: Architecture = (json) => {
  const config = parseConfig(Config, json);
  const layer = plainLayer(config);
  const windows = windowsOf(config, () => true);
  return decoder(config, (index) => ({ ...layer, window: windows[index] }));
};
