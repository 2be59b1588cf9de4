/** The decoder inside a multimodal checkpoint. On text it computes what the same decoder does by itself. */
import * as v from 'valibot';
import { parseConfig } from './config';
import type { Architecture, Model } from './net';

const Config = v.object({
  tie_word_embeddings: v.nullish(v.boolean()),
  text_config: v.nullish(v.record(v.string(), v.unknown())),
});

const TOWERS = [
  ...['vision_tower', 'visual', 'multi_modal_projector', 'image_newline'],
  ...['embed_vision', 'vision_embedder', 'audio_tower', 'embed_audio'],
].join('|');

/**
 * transformers has saved the decoder as "language_model.model", as "model.language_model" and as "model", and the
 * towers with and without "model" before them. Here the decoder is "model", and the towers are inside it.
 */
export const withoutNesting = (tensor: string): string =>
  tensor
    .replace(/^(model\.)?language_model\.lm_head\./, 'lm_head.')
    .replace(/^(model\.)?(language_model\.)+(model\.)?/, 'model.')
    .replace(new RegExp(String.raw`^(?=(${TOWERS})\b)`), 'model.')
    // transformers 5 has dropped "vision_model" from the tower's names.
    .replace('vision_tower.vision_model.', 'vision_tower.');

/** The name that a tensor has in a multimodal model of transformers 5. */
export const withNesting = (tensor: string): string =>
  tensor.replace(new RegExp(String.raw`^model\.(?!(${TOWERS})\b)`), 'model.language_model.');

/** The decoder's settings. The first Qwen2-VL configs have them at the top. */
export function textConfigOf(json: Record<string, unknown>): Record<string, unknown> {
  return parseConfig(Config, json).text_config ?? json;
}

/**
 * `defaults` are the family's, since transformers 4 leaves out of a nested config whatever equals its default.
 * A model that also runs the tower adds `vision`, and narrows `unused` to the tensors that it still leaves out.
 */
export function textPart(decoder: Architecture, json: Record<string, unknown>, defaults: object = {}): Model {
  const own = textConfigOf(json);
  const text: Record<string, unknown> = { ...defaults, ...own };
  // transformers 5 ties the head by the outer setting, and 4 by the inner.
  const outer = json.tie_word_embeddings ?? ('tie_word_embeddings' in defaults && defaults.tie_word_embeddings);
  const model = decoder({ ...text, tie_word_embeddings: Boolean(outer || own.tie_word_embeddings) });
  const towers = String.raw`^model\.(${TOWERS})\b`;
  return {
    ...model,
    rename: withoutNesting,
    unused: new RegExp(model.unused ? `${towers}|${model.unused.source}` : towers),
    hasTower: true,
  };
}
