/** A llama in which every fourth layer has no RoPE. */
import * as v from 'valibot';
import { InputError } from '../../../common/errors';
import { range } from '../../../common/numbers';
import { count } from '../../../common/words';
import { Flag, parseConfig, Positive, Size } from '../config';
import { decoder, plainLayer, WINDOW_FIELDS, windowsOf } from '../decoder';
import { LlamaConfig, llamaBiases } from './llama';
import type { Architecture } from '../net';

const Config = v.object({
  ...LlamaConfig.entries,
  ...WINDOW_FIELDS,
  num_key_value_heads: v.optional(v.nullable(Size), 4),
  max_position_embeddings: v.optional(Size, 32768),
  tie_word_embeddings: v.optional(v.boolean(), true),
  rope_theta: v.nullish(Positive, 2e6),
  use_sliding_window: Flag,
  sliding_window: v.nullish(Size),
  // Despite its name, this has a 1 for each layer that has RoPE.
  no_rope_layers: v.nullish(v.array(v.picklist([0, 1]))),
  no_rope_layer_interval: v.optional(Size, 4),
});

export const smollm3: Architecture = (json) => {
  const config = parseConfig(Config, json);
  const { num_hidden_layers: layers, no_rope_layer_interval: interval } = config;
  const hasRope = config.no_rope_layers ?? range(layers).map((index) => (index + 1) % interval !== 0);
  if (hasRope.length < layers) {
    throw new InputError(
      `"no_rope_layers" lists ${count(hasRope.length, 'layer')}, not ${layers}. Check "num_hidden_layers".`,
    );
  }
  const window = (config.use_sliding_window && config.sliding_window) || null;
  const windows = windowsOf({ ...config, sliding_window: window }, (index) => !hasRope[index]);
  const layer = { ...plainLayer(config), biases: llamaBiases(config) };
  return decoder(config, (index) => ({ ...layer, skipsRope: !hasRope[index], window: windows[index] }));
};
