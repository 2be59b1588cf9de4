/** SigLIP's vision encoder without its pooling head, as Idefics3 has it. */
import * as v from 'valibot';
import { activationNamed, headWidthOf, LayerCount, Size } from './config';
import { scope, type Net, type Scope, type Tensor, type VisionPart } from './net';
import type { Activation } from './operations';

/** The defaults are Idefics3's. */
export const SiglipConfig = v.object({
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

type Config = v.InferOutput<typeof SiglipConfig>;
type Layer = Config & { activation: Activation };

function attention(net: Net, x: Tensor, at: Scope, { num_attention_heads: heads }: Layer): Tensor {
  const project = (input: Tensor, module: string): Tensor => net.linear(input, at(module), x.width, true);
  const [query, key, value] = [project(x, 'q_proj'), project(x, 'k_proj'), project(x, 'v_proj')];
  return project(net.attend(query, key, value, { heads, isBidirectional: true }), 'out_proj');
}

function mlp(net: Net, x: Tensor, at: Scope, layer: Layer): Tensor {
  const widened = net.linear(x, at('fc1'), layer.intermediate_size, true);
  return net.linear(net.activate(widened, layer.activation), at('fc2'), x.width, true);
}

function block(net: Net, x: Tensor, at: Scope, layer: Layer): Tensor {
  const norm = (input: Tensor, module: string): Tensor => net.layerNorm(input, at(module), layer.layer_norm_eps);
  const attended = net.add(x, attention(net, norm(x, 'layer_norm1'), scope(at('self_attn')), layer));
  return net.add(attended, mlp(net, norm(attended, 'layer_norm2'), scope(at('mlp')), layer));
}

export function siglip(config: Config, module: string): VisionPart {
  headWidthOf(config.hidden_size, config.num_attention_heads, 'vision_config.num_attention_heads');
  const layer = { ...config, activation: activationNamed(config.hidden_act) };
  const patches = Math.floor(config.image_size / config.patch_size) ** 2;
  const at = scope(module);
  return {
    module,
    settings: config,
    tokens: patches,
    width: config.hidden_size,
    describe(net) {
      let x = net.add(
        net.embedPatches(
          at('embeddings.patch_embedding'),
          [config.patch_size, config.patch_size],
          config.hidden_size,
          true,
        ),
        net.embedPositions(at('embeddings.position_embedding'), patches, config.hidden_size),
      );
      for (let index = 0; index < config.num_hidden_layers; index++) {
        x = block(net, x, scope(at(`encoder.layers.${index}`)), layer);
      }
      net.output(net.layerNorm(x, at('post_layernorm'), config.layer_norm_eps));
    },
  };
}
