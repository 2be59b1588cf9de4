/** Idefics3 and SmolVLM: a SigLIP vision encoder, a connector that shuffles and projects its output, and a llama. */
import * as v from 'valibot';
import { InputError } from '../../../common/errors';
import { idefics3Processor } from '../../processors/idefics3';
import { Flag, parseConfig, Size, unsupported } from '../config';
import { llamaIn } from '../text/llama';
import type { Architecture, VisionPart } from '../net';
import { siglip } from './siglip';
import { patchesIn, TokenId, VitConfig } from './vit';

const Config = v.object({
  image_token_id: v.optional(TokenId, 128257),
  scale_factor: v.optional(Size, 2),
  tie_word_embeddings: Flag,
  vision_config: VitConfig,
  // transformers 4 leaves out of a nested config whatever equals its default.
  text_config: v.looseObject({
    model_type: v.optional(v.string(), 'llama'),
    vocab_size: v.optional(Size, 32000),
    hidden_size: v.optional(Size, 4096),
    intermediate_size: v.optional(Size, 11008),
    num_hidden_layers: v.optional(Size, 32),
    num_attention_heads: v.optional(Size, 32),
    tie_word_embeddings: Flag,
  }),
});

function connector(tower: VitConfig, factor: number, width: number): VisionPart {
  const side = Math.sqrt(patchesIn(tower));
  if (side === 0 || side % factor !== 0) {
    throw new InputError(`a row of ${side} patches cannot be joined ${factor} at a time. Check "scale_factor".`);
  }
  return {
    tensors: /^model\.connector\./,
    settings: { factor, width },
    rowsOf: () => (side / factor) ** 2,
    width,
    describe(net) {
      const shuffled = net.pixelShuffle(net.input(tower.hidden_size), side, factor);
      net.output(net.linear(shuffled, 'model.connector.modality_projection.proj', width));
    },
  };
}

export const idefics3: Architecture = (json) => {
  const { text_config: text, vision_config: vision, ...config } = parseConfig(Config, json);
  if (text.model_type !== 'llama') throw unsupported('decoder', text.model_type, ['llama']);
  // transformers 5 ties the head by the outer setting, and 4 by the inner.
  const isTied = config.tie_word_embeddings || text.tie_word_embeddings;
  const tokens = patchesIn(vision) / config.scale_factor ** 2;
  return {
    ...llamaIn('model.text_model', { ...text, tie_word_embeddings: isTied }),
    vision: {
      imageToken: config.image_token_id,
      processor: idefics3Processor(vision.image_size, vision.patch_size, tokens),
      tower: siglip(vision),
      connector: connector(vision, config.scale_factor, text.hidden_size),
    },
  };
};
