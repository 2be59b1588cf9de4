/** The layers that CLIP's and SigLIP's towers share. */
import * as v from 'valibot';
import { activationNamed, headWidthOf, LayerCount, Size } from '../config';
import { scope, type Net, type Scope, type Tensor } from '../net';

export const TokenId = v.pipe(v.number(), v.safeInteger(), v.minValue(0));

const QUICK_GELU_SLOPE = 1.702;

export type Activate = (net: Net, x: Tensor) => Tensor;

/** Towers also have "quick_gelu", which is SiLU on a stretched axis. */
export function towerActivation(name: string): Activate {
  if (name === 'quick_gelu') {
    return (net, x) => net.scale(net.activate(net.scale(x, QUICK_GELU_SLOPE), 'silu'), 1 / QUICK_GELU_SLOPE);
  }
  const activation = activationNamed(name);
  return (net, x) => net.activate(x, activation);
}

/** The defaults are those of Idefics3's tower. */
export const VitConfig = v.object({
  hidden_size: v.optional(Size, 1152),
  intermediate_size: v.optional(Size, 3072),
  num_hidden_layers: v.optional(LayerCount, 12),
  num_attention_heads: v.optional(Size, 16),
  num_channels: v.optional(v.literal(3), 3),
  image_size: v.optional(Size, 224),
  patch_size: v.optional(Size, 32),
  hidden_act: v.optional(v.string(), 'gelu_pytorch_tanh'),
  layer_norm_eps: v.optional(v.number(), 1e-6),
});

export type VitConfig = v.InferOutput<typeof VitConfig>;

export const patchesIn = ({ image_size, patch_size }: VitConfig): number => Math.floor(image_size / patch_size) ** 2;

function attention(net: Net, x: Tensor, at: Scope, heads: number): Tensor {
  const project = (input: Tensor, module: string): Tensor => net.linear(input, at(module), x.width, true);
  const [query, key, value] = [project(x, 'q_proj'), project(x, 'k_proj'), project(x, 'v_proj')];
  return project(net.attend(query, key, value, { heads, isBidirectional: true }), 'out_proj');
}

/** Two linear layers with biases, named by `prefix` and their number. */
export function plainMlp(net: Net, x: Tensor, prefix: string, width: number, activate: Activate): Tensor {
  return net.linear(activate(net, net.linear(x, `${prefix}1`, width, true)), `${prefix}2`, x.width, true);
}

/** Checks the config, and describes its first `count` layers. */
export function vitLayers(config: VitConfig, module: string, count: number): (net: Net, x: Tensor) => Tensor {
  headWidthOf(config.hidden_size, config.num_attention_heads, 'vision_config.num_attention_heads');
  const activate = towerActivation(config.hidden_act);
  return (net, x) => {
    for (let index = 0; index < count; index++) {
      const at = scope(`${module}.encoder.layers.${index}`);
      const norm = (input: Tensor, name: string): Tensor => net.layerNorm(input, at(name), config.layer_norm_eps);
      x = net.add(x, attention(net, norm(x, 'layer_norm1'), scope(at('self_attn')), config.num_attention_heads));
      x = net.add(x, plainMlp(net, norm(x, 'layer_norm2'), at('mlp.fc'), config.intermediate_size, activate));
    }
    return x;
  };
}
