/** Qwen2 with a norm on each head's query and key in place of the biases. */
import * as v from 'valibot';
import { Flag, parseConfig, Size } from '../config';
import { decoder, plainLayer } from '../decoder';
import type { Architecture } from '../net';
import { Qwen2Config, qwenWindows } from './qwen2';

const Config = v.object({ ...Qwen2Config.entries, head_dim: v.optional(Size, 128), attention_bias: Flag });

export const qwen3: Architecture = (json) => {
  const config = parseConfig(Config, json);
  const biases = { queryKeyValue: config.attention_bias, output: config.attention_bias };
  const layer = { ...plainLayer(config), hasHeadNorm: true, biases };
  const windows = qwenWindows(config);
  return decoder(config, (index) => ({ ...layer, window: windows[index] }));
};
