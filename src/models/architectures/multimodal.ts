/** Which decoder each multimodal family has, and with which defaults. */
import { refuseIfSet, unsupported } from './config';
import { gemma3 } from './text/gemma3';
import { llama } from './text/llama';
import { ministral3 } from './text/ministral3';
import { mistral } from './text/mistral';
import type { Architecture, Model } from './net';
import { qwen2 } from './text/qwen2';
import { qwen3 } from './text/qwen3';
import { textConfigOf, textPart } from './text-part';

const SEVEN_B = { hidden_size: 4096, num_hidden_layers: 32, num_attention_heads: 32 };
const QWEN = { ...SEVEN_B, vocab_size: 151936, intermediate_size: 22016 };

/** The decoders that a `text_config` may name. */
const DECODERS = new Map<string, [Architecture, defaults: object]>([
  ['llama', [llama, { ...SEVEN_B, vocab_size: 32000, intermediate_size: 11008 }]],
  ['mistral', [mistral, { ...SEVEN_B, vocab_size: 32000, intermediate_size: 14336 }]],
  ['ministral3', [ministral3, {}]],
  ['qwen2', [qwen2, QWEN]],
  ['qwen3', [qwen3, QWEN]],
]);

function namedDecoder(json: Record<string, unknown>, usual: string, isTied: boolean): Model {
  const text = textConfigOf(json);
  const type = (text.model_type ?? usual) as string;
  // transformers takes a Mistral with this setting for a Ministral, but not inside another model.
  if (type === 'mistral') refuseIfSet(text, 'layer_types');
  const [decoder, defaults] = DECODERS.get(type) ?? [];
  if (!decoder) throw unsupported('decoder', type, DECODERS.keys());
  return textPart(decoder, json, { ...defaults, tie_word_embeddings: isTied });
}

export const llavaText: Architecture = (json) => namedDecoder(json, 'llama', false);

export const mistral3Text: Architecture = (json) => namedDecoder(json, 'mistral', true);

export const gemma3Text: Architecture = (json) => {
  // transformers applies this cap only to a model without a tower.
  refuseIfSet({ ...textConfigOf(json), model_type: json.model_type }, 'final_logit_softcapping');
  const sizes = { hidden_size: 2304, intermediate_size: 9216, num_hidden_layers: 26 };
  return textPart(gemma3, json, { ...sizes, tie_word_embeddings: true });
};

export const qwen2VlText: Architecture = (json) =>
  textPart(qwen2, json, {
    ...{ vocab_size: 152064, hidden_size: 8192, intermediate_size: 29568, num_hidden_layers: 80 },
    ...{ num_attention_heads: 64, num_key_value_heads: 8, max_window_layers: 80, rms_norm_eps: 1e-5, rope_theta: 1e6 },
  });

export const qwen3VlText: Architecture = (json) =>
  textPart(qwen3, json, { ...QWEN, max_position_embeddings: 128000, rope_theta: 5e5 });
