/** A Mamba-2 layer, which Granite 4's hybrid models have in place of most of their attention. */
import * as v from 'valibot';
import { InputError } from '../../../common/errors';
import { Flag, Quads, Size } from '../config';
import type { Block } from '../decoder';

/** JSON has no infinity, so transformers spells it out. */
const NoLimit = v.strictTuple([v.literal(0), v.strictObject({ __float__: v.literal('Infinity') })]);

export const MAMBA_FIELDS = {
  mamba_n_heads: v.optional(Size, 128),
  mamba_n_groups: v.optional(Size, 1),
  mamba_d_state: v.optional(Quads, 256),
  mamba_d_conv: v.optional(Size, 4),
  mamba_expand: v.optional(Size, 2),
  mamba_conv_bias: v.optional(v.boolean(), true),
  mamba_proj_bias: Flag,
  time_step_limit: v.nullish(NoLimit),
};

type MambaConfig = v.InferOutput<v.ObjectSchema<typeof MAMBA_FIELDS, undefined>> & { hidden_size: number };

export function mamba(config: MambaConfig): Block {
  const { mamba_n_heads: heads, mamba_n_groups: keyHeads, mamba_d_state: keyWidth, mamba_proj_bias: hasBias } = config;
  const [values, keys] = [config.mamba_expand * config.hidden_size, keyHeads * keyWidth];
  if (heads % keyHeads !== 0 || values % (4 * heads) !== 0) {
    throw new InputError(
      `${values} channels cannot be split into ${heads} heads in ${keyHeads} groups, four at a time. Check "mamba_n_heads".`,
    );
  }
  return (net, x, at, { activation, norm }) => {
    const projected = net.linear(x, at('in_proj'), 2 * values + 2 * keys + heads, hasBias);
    const inputs = net.slice(projected, values, values + 2 * keys);
    const mixed = net.activate(
      net.convolve(inputs, at('conv1d'), config.mamba_d_conv, config.mamba_conv_bias),
      activation,
    );
    // Mamba's x, B and C.
    const [value, key, query] = [
      net.slice(mixed, 0, values),
      net.slice(mixed, values, keys),
      net.slice(mixed, values + keys, keys),
    ];
    const step = net.slice(projected, 2 * values + 2 * keys, heads);
    const read = net.recur({ query, key, value, step }, at, { heads, keyHeads });
    const gate = net.activate(net.slice(projected, 0, values), 'silu');
    const gated = net.multiply(net.add(read, net.scaleByWeight(value, at('D'), heads)), gate);
    const normal = net.scaleByWeight(net.normalise(gated, norm.epsilon, values / keyHeads), at('norm.weight'), values);
    return net.linear(normal, at('out_proj'), x.width, hasBias);
  };
}
