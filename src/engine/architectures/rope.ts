import * as v from 'valibot';
import { InputError } from '../../errors';
import { unsupported } from './config';
import type { Rope } from './net';

const Positive = v.pipe(v.number(), v.gtValue(0));
const Settings = v.nullish(
  v.object({
    rope_type: v.optional(v.string()),
    type: v.optional(v.string()),
    rope_theta: v.optional(Positive),
    partial_rotary_factor: v.optional(v.number()),
  }),
);

/** transformers 5 gathers under `rope_parameters` what earlier versions kept apart. */
export const ROPE_FIELDS = {
  rope_theta: v.nullish(Positive),
  rope_scaling: Settings,
  rope_parameters: Settings,
  partial_rotary_factor: v.nullish(v.number()),
  rope_interleaved: v.nullish(v.boolean()),
};

type RopeConfig = v.InferOutput<v.ObjectSchema<typeof ROPE_FIELDS, undefined>>;

export function ropeOf(config: RopeConfig, headWidth: number): Rope {
  const settings = config.rope_scaling ?? config.rope_parameters;
  const type = settings?.rope_type ?? settings?.type ?? 'default';
  if (type !== 'default') throw unsupported('RoPE scaling', type, ['default']);
  const share = settings?.partial_rotary_factor ?? config.partial_rotary_factor ?? 1;
  if (share !== 1) throw unsupported('partial_rotary_factor', share, ['1']);
  if (config.rope_interleaved) throw unsupported('rope_interleaved setting', true, ['false']);
  if (headWidth % 2 !== 0) throw new InputError(`a head of width ${headWidth} cannot take RoPE. Check "head_dim".`);

  const theta = settings?.rope_theta ?? config.rope_theta ?? 10000;
  // Rounded at the same steps as in PyTorch, since a far position multiplies the difference.
  const frequency = (pair: number): number => 1 / Math.fround(theta ** Math.fround((2 * pair) / headWidth));
  return { headWidth, frequencies: Float32Array.from({ length: headWidth / 2 }, (_, pair) => frequency(pair)) };
}
