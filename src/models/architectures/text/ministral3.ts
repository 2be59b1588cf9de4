/** A Mistral with YaRN, which also scales up the queries at positions past its trained length. */
import * as v from 'valibot';
import { parseConfig, refuseIfSet, Size } from '../config';
import { mistral } from './mistral';
import type { Architecture } from '../net';

const DEFAULTS = { head_dim: 128, rms_norm_eps: 1e-5, max_position_embeddings: 262144, sliding_window: null };

const Config = v.object({
  rope_parameters: v.object({ llama_4_scaling_beta: v.number(), original_max_position_embeddings: Size }),
});

export const ministral3: Architecture = (json) => {
  // transformers ignores this setting here, and other libraries follow it.
  refuseIfSet(json, 'layer_types');
  const rope = parseConfig(Config, json).rope_parameters;
  const model = mistral({ ...DEFAULTS, ...json });
  // The queries' scale is 1 up to the trained length, so the context ends there.
  const exactLength = rope.llama_4_scaling_beta === 0 ? Infinity : rope.original_max_position_embeddings;
  return { ...model, contextLength: Math.min(model.contextLength, exactLength) };
};
