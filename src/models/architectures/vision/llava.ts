/** LLaVA-1.5 as transformers saves it: CLIP's tower, a projector of two layers, and a decoder such as a llama. */
import * as v from 'valibot';
import { InputError } from '../../../common/errors';
import { range } from '../../../common/numbers';
import { llavaProcessor } from '../../processors/llava';
import { clip, ClipConfig } from './clip';
import { parseConfig } from '../config';
import { llavaText } from '../multimodal';
import { recordDecoder, type Architecture, type VisionPart } from '../net';
import { patchesIn, TokenId, towerActivation } from './vit';

export const ORIGINAL_LLAVA =
  "this is the original LLaVA repository's layout, and Ebbline reads that of transformers. " +
  'For a published model, use its copy under llava-hf, such as llava-hf/llava-1.5-7b-hf. For your own, merge any LoRA ' +
  "with that repository's scripts/merge_lora_weights.py, and convert the result with transformers' convert_llava_weights_to_hf.py.";

/** With any other tower, or with the features of several layers, only the text part runs. */
const Runnable = v.object({
  vision_config: v.object({ model_type: v.optional(v.literal('clip_vision_model')) }),
  vision_feature_layer: v.optional(v.number()),
});

const Config = v.object({
  image_token_index: v.optional(TokenId, 32000),
  image_token_id: v.optional(TokenId),
  vision_config: ClipConfig,
  vision_feature_layer: v.optional(v.pipe(v.number(), v.safeInteger()), -2),
  vision_feature_select_strategy: v.optional(v.picklist(['default', 'full']), 'default'),
  projector_hidden_act: v.optional(v.string(), 'gelu'),
  multimodal_projector_bias: v.optional(v.boolean(), true),
});

type Config = v.InferOutput<typeof Config>;

/** Feature 0 is the embedding, and -1 is the last layer's output. */
function layersInUse({ vision_feature_layer: feature, vision_config: { num_hidden_layers: layers } }: Config): number {
  const count = feature < 0 ? layers + 1 + feature : feature;
  if (count >= 0 && count <= layers) return count;
  throw new InputError(`a tower of ${layers} layers has no layer ${feature}. Check "vision_feature_layer".`);
}

function projector(config: Config, tokens: number, width: number): VisionPart {
  const { projector_hidden_act: activation, multimodal_projector_bias: hasBias, vision_config: tower } = config;
  const activate = towerActivation(activation);
  return {
    tensors: /^model\.multi_modal_projector\./,
    settings: { activation, tokens },
    rowsOf: () => tokens,
    width,
    inputOf: async (features) => ({ vectors: features.subarray(-tokens * tower.hidden_size) }),
    describe(net) {
      const first = net.linear(net.input(tower.hidden_size), 'model.multi_modal_projector.linear_1', width, hasBias);
      net.output(net.linear(activate(net, first), 'model.multi_modal_projector.linear_2', width, hasBias));
    },
  };
}

export const llava: Architecture = (json) => {
  const text = llavaText(json);
  if (!v.is(Runnable, json)) return text;
  const config = parseConfig(Config, json);
  const [tower, used] = [config.vision_config, layersInUse(config)];
  const tokens = patchesIn(tower) + Number(config.vision_feature_select_strategy === 'full');
  const later = range(tower.num_hidden_layers)
    .slice(used)
    .map((layer) => String.raw`encoder\.layers\.${layer}`);
  const unused = [...later, 'post_layernorm', String.raw`embeddings\.position_ids`];
  return {
    ...text,
    unused: new RegExp(String.raw`^model\.vision_tower\.(${unused.join('|')})\b`),
    vision: {
      imageToken: config.image_token_id ?? config.image_token_index,
      processor: llavaProcessor(tower.image_size, tower.patch_size, tokens),
      tower: clip(tower, used),
      connector: projector(config, tokens, recordDecoder(text)[0]!.width),
    },
  };
};
