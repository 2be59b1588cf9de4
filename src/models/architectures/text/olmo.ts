/** OLMo 2 normalises after attention and the MLP, and over all heads at once. OLMo 3 adds sliding windows. */
import * as v from 'valibot';
import { InputError } from '../../../common/errors';
import { Flag, parseConfig, Positive } from '../config';
import { attendHeads, decoder, DECODER_FIELDS, gatedMlp, plainLayer, WINDOW_FIELDS, windowsOf } from '../decoder';
import type { Block, Layer, Projection } from '../decoder';
import { scope, type Architecture, type Tensor } from '../net';
import { RopeSettings, ropeTypeOf } from '../rope';

const Config = v.object({ ...DECODER_FIELDS, rms_norm_eps: v.optional(v.number(), 1e-5), attention_bias: Flag });

const Olmo3Config = v.object({ ...Config.entries, ...WINDOW_FIELDS, rope_theta: v.nullish(Positive, 5e5) });

const RopesByLayer = v.object({
  rope_parameters: v.nullish(v.object({ full_attention: RopeSettings, sliding_attention: RopeSettings }), {}),
});

const attention: Block = (net, x, at, layer) => {
  const project: Projection = (part, width) => {
    const projected = net.linear(x, at(`${part}_proj`), width, layer.biases.queryKeyValue);
    return part === 'v' ? projected : net.rmsNorm(projected, at(`${part}_norm`), layer.norm);
  };
  return net.linear(attendHeads(net, project, at, layer), at('o_proj'), x.width, layer.biases.output);
};

const block: Block = (net, x, at, layer) => {
  const norm = (input: Tensor, module: string): Tensor => net.rmsNorm(input, at(module), layer.norm);
  const attended = net.add(x, norm(attention(net, x, scope(at('self_attn')), layer), 'post_attention_layernorm'));
  return net.add(attended, norm(gatedMlp(net, attended, scope(at('mlp')), layer), 'post_feedforward_layernorm'));
};

function olmoLayer(config: v.InferOutput<typeof Config>): Layer {
  return { ...plainLayer(config), biases: { queryKeyValue: config.attention_bias, output: config.attention_bias } };
}

export const olmo2: Architecture = (json) => {
  const config = parseConfig(Config, json);
  const layer = olmoLayer(config);
  return decoder(config, () => layer, { block });
};

export const olmo3: Architecture = (json) => {
  const config = parseConfig(Olmo3Config, json);
  if (ropeTypeOf(config.rope_parameters) !== 'default') {
    throw new InputError(
      '"rope_parameters" does not say which layers it scales, and versions of transformers differ on that. ' +
        'Rename it to "rope_scaling" to scale only the layers with full attention, as the published models do.',
    );
  }
  const ropes = parseConfig(RopesByLayer, json).rope_parameters;
  const theta = config.rope_parameters?.rope_theta ?? config.rope_scaling?.rope_theta ?? config.rope_theta;
  const layerWith = (rope: typeof ropes.full_attention): Layer =>
    olmoLayer({ ...config, rope_theta: theta, rope_scaling: rope });
  const full = layerWith({ ...ropes.full_attention, ...config.rope_scaling });
  const sliding = layerWith(ropes.sliding_attention);
  const windows = windowsOf(config, (index) => (index + 1) % 4 !== 0);
  return decoder(config, (index) => (windows[index] ? { ...sliding, window: windows[index] } : full), { block });
};
