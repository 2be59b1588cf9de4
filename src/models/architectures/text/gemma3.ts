/** Gemma 2 with a norm on each head in place of the cap on attention, and a separate RoPE for sliding layers. */
import * as v from 'valibot';
import { parseConfig, Positive, refuseIfSet, Size } from '../config';
import { windowsOf } from '../decoder';
import { Gemma2Config, gemmaDecoder, gemmaLayer } from './gemma2';
import type { Architecture } from '../net';
import { RopeSettings } from '../rope';

const Config = v.object({
  ...Gemma2Config.entries,
  vocab_size: v.optional(Size, 262208),
  num_attention_heads: v.optional(Size, 8),
  max_position_embeddings: v.optional(Size, 131072),
  attn_logit_softcapping: v.optional(v.null(), null),
  final_logit_softcapping: v.optional(v.nullable(Positive), null),
  sliding_window_pattern: v.optional(Size, 6),
  rope_theta: v.nullish(Positive, 1e6),
  rope_local_base_freq: v.nullish(Positive, 1e4),
  rope_parameters: v.nullish(v.strictObject({ full_attention: RopeSettings, sliding_attention: RopeSettings })),
});

export const gemma3: Architecture = (json) => {
  refuseIfSet(json, 'use_bidirectional_attention', 'attn_logit_softcapping');
  const { rope_parameters: ropes, ...config } = parseConfig(Config, json);
  const full = gemmaLayer({ ...config, rope_scaling: { ...ropes?.full_attention, ...config.rope_scaling } });
  const sliding = gemmaLayer({
    ...config,
    rope_theta: config.rope_local_base_freq,
    rope_scaling: ropes?.sliding_attention,
  });
  const windows = windowsOf(config, (index) => (index + 1) % config.sliding_window_pattern !== 0);
  return gemmaDecoder(config, (index) => {
    const window = windows[index];
    return { ...(window ? sliding : full), hasHeadNorm: true, window };
  });
};
