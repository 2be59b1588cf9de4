/** CLIP's vision encoder, up to the layer whose output LLaVA takes. Its first row is the class token's. */
import * as v from 'valibot';
import { Size } from '../config';
import { scope, type VisionPart } from '../net';
import { patchesIn, VitConfig, vitLayers } from './vit';

const MODULE = 'model.vision_tower';
const CLASS_TOKEN = `${MODULE}.embeddings.class_embedding`;

export const ClipConfig = v.object({
  ...VitConfig.entries,
  hidden_size: v.optional(Size, 768),
  num_attention_heads: v.optional(Size, 12),
  hidden_act: v.optional(v.string(), 'quick_gelu'),
  layer_norm_eps: v.optional(v.number(), 1e-5),
});

export function clip(config: VitConfig, layerCount: number): VisionPart {
  const { hidden_size: width, patch_size: side } = config;
  const [at, layers, rows] = [scope(MODULE), vitLayers(config, MODULE, layerCount), 1 + patchesIn(config)];
  return {
    tensors: /^model\.vision_tower\./,
    settings: { ...config, layerCount },
    rowsOf: () => rows,
    width,
    // The patch embedding has no bias, so a patch of zeros leaves the first row to the class token.
    async inputOf(patches, _, read) {
      const [vectors, classToken] = [new Float32Array(rows * 3 * side ** 2), new Float32Array(rows * width)];
      vectors.set(patches, 3 * side ** 2);
      classToken.set(await read(CLASS_TOKEN));
      return { vectors, given: { classToken } };
    },
    describe(net) {
      const patches = net.embedPatches(at('embeddings.patch_embedding'), [side, side], width, false);
      const tokens = net.add(patches, net.given('classToken', width, { name: CLASS_TOKEN, shape: [width] }));
      const placed = net.add(tokens, net.embedPositions(at('embeddings.position_embedding'), rows, width));
      // The checkpoints have this spelling.
      net.output(layers(net, net.layerNorm(placed, at('pre_layrnorm'), config.layer_norm_eps)));
    },
  };
}
