/** A llama with biases on queries, keys and values, whose upper layers may have a sliding window. */
import * as v from 'valibot';
import { Flag, parseConfig, Size } from '../config';
import { decoder, DECODER_FIELDS, plainLayer, WINDOW_FIELDS, windowsOf } from '../decoder';
import type { Architecture } from '../net';

export const Qwen2Config = v.object({
  ...DECODER_FIELDS,
  ...WINDOW_FIELDS,
  num_key_value_heads: v.optional(v.nullable(Size), 32),
  max_position_embeddings: v.optional(Size, 32768),
  use_sliding_window: Flag,
  max_window_layers: v.optional(v.number(), 28),
});

export function qwenWindows(config: v.InferOutput<typeof Qwen2Config>): (number | undefined)[] {
  const inUse = { ...config, sliding_window: config.use_sliding_window ? config.sliding_window : null };
  return windowsOf(inUse, (index) => index >= config.max_window_layers);
}

export const qwen2: Architecture = (json) => {
  const config = parseConfig(Qwen2Config, json);
  const layer = { ...plainLayer(config), biases: { queryKeyValue: true } };
  const windows = qwenWindows(config);
  return decoder(config, (index) => ({ ...layer, window: windows[index] }));
};
