import * as v from 'valibot';
import { Flag, parseConfig } from './config';
import { decoder, DECODER_FIELDS, plainLayer } from './decoder';
import type { Architecture, Model } from './net';

const Config = v.object({ ...DECODER_FIELDS, attention_bias: Flag, mlp_bias: Flag });

/** A llama whose layers are inside the module `root`. */
export function llamaIn(root: string, json: Record<string, unknown>): Model {
  const config = parseConfig(Config, json);
  const biases = { queryKeyValue: config.attention_bias, output: config.attention_bias, mlp: config.mlp_bias };
  const layer = { ...plainLayer(config), biases };
  return decoder(config, () => layer, { root });
}

export const llama: Architecture = (json) => llamaIn('model', json);
