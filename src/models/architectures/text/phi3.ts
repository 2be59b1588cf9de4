/** Phi-3 and Phi-4: a llama with fused matrices, whose RoPE may turn only a part of each head. */
import * as v from 'valibot';
import { parseConfig, Size } from '../config';
import { attendHeads, decoder, DECODER_FIELDS, fusedMlp, plainLayer, preNormBlock, type Block } from '../decoder';
import type { Architecture } from '../net';
import { phiRopeOf, trainedLengthOf } from '../rope';

const Config = v.object({
  ...DECODER_FIELDS,
  max_position_embeddings: v.optional(Size, 4096),
  original_max_position_embeddings: v.optional(Size, 4096),
  rms_norm_eps: v.optional(v.number(), 1e-5),
  sliding_window: v.nullish(Size),
});

const attention: Block = (net, x, at, layer) => {
  const [queries, keys] = [layer.heads * layer.rope.headWidth, layer.keyValueHeads * layer.rope.headWidth];
  const fused = net.linear(x, at('qkv_proj'), queries + 2 * keys);
  const starts = { q: 0, k: queries, v: queries + keys };
  const attended = attendHeads(net, (part, width) => net.slice(fused, starts[part], width), at, layer);
  return net.linear(attended, at('o_proj'), x.width);
};

const block = preNormBlock({ attend: attention, mlp: fusedMlp('gate_up_proj', 'down_proj') });

export const phi3: Architecture = (json) => {
  const config = parseConfig(Config, json);
  // In a longer text LongRoPE gives every token other angles, so no prefix could be shared. Such a text is cut.
  const contextLength = trainedLengthOf(config);
  const window = config.sliding_window && config.sliding_window < contextLength ? config.sliding_window : undefined;
  const layer = { ...plainLayer(config, phiRopeOf), window };
  return { ...decoder(config, () => layer, { block }), contextLength };
};
