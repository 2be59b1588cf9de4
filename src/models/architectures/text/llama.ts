import * as v from 'valibot';
import { Flag, parseConfig } from '../config';
import { decoder, DECODER_FIELDS, plainLayer, type Layer } from '../decoder';
import type { Architecture, Model } from '../net';

export const LlamaConfig = v.object({ ...DECODER_FIELDS, attention_bias: Flag, mlp_bias: Flag });

export function llamaBiases(config: v.InferOutput<typeof LlamaConfig>): Layer['biases'] {
  return { queryKeyValue: config.attention_bias, output: config.attention_bias, mlp: config.mlp_bias };
}

/** A llama whose layers are inside the module `root`. */
export function llamaIn(root: string, json: Record<string, unknown>): Model {
  const config = parseConfig(LlamaConfig, json);
  const layer = { ...plainLayer(config), biases: llamaBiases(config) };
  return decoder(config, () => layer, { root });
}

export const llama: Architecture = (json) => llamaIn('model', json);
