/** SigLIP's vision encoder without its pooling head, as Idefics3 has it. */
import { scope, type VisionPart } from '../net';
import { patchesIn, vitLayers, type VitConfig } from './vit';

const MODULE = 'model.vision_model';

export function siglip(config: VitConfig): VisionPart {
  const { hidden_size: width, patch_size: side } = config;
  const [at, layers] = [scope(MODULE), vitLayers(config, MODULE, config.num_hidden_layers)];
  return {
    tensors: /^model\.vision_model\./,
    settings: config,
    rowsOf: () => patchesIn(config),
    width,
    describe(net) {
      const x = net.add(
        net.embedPatches(at('embeddings.patch_embedding'), [side, side], width, true),
        net.embedPositions(at('embeddings.position_embedding'), patchesIn(config), width),
      );
      net.output(net.layerNorm(layers(net, x), at('post_layernorm'), config.layer_norm_eps));
    },
  };
}
