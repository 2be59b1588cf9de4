/** Rotary position embeddings as transformers computes them, with the scalings that do not depend on a text's length. */
import * as v from 'valibot';
import { InputError } from '../../common/errors';
import { Positive, Size, unsupported } from './config';
import type { Rope } from './operations';

export const ROPE_BUFFERS = /\.rotary_emb\.(inv_freq|cos_cached|sin_cached)$/;

export const Share = v.pipe(Positive, v.maxValue(1));

export const RopeSettings = v.nullish(
  v.object({
    rope_type: v.optional(v.string()),
    type: v.optional(v.string()),
    rope_theta: v.optional(Positive),
    partial_rotary_factor: v.optional(Share),
    factor: v.nullish(Positive),
    original_max_position_embeddings: v.optional(Size),
    low_freq_factor: v.optional(Positive),
    high_freq_factor: v.optional(Positive),
    attention_factor: v.nullish(Positive),
    beta_fast: v.nullish(Positive),
    beta_slow: v.nullish(Positive),
    mscale: v.nullish(v.number()),
    mscale_all_dim: v.nullish(v.number()),
    truncate: v.optional(v.boolean()),
    // A GGUF file holds what a scaling does to each frequency, in place of its settings.
    frequency_divisors: v.optional(v.array(Positive)),
    short_factor: v.optional(v.array(Positive)),
  }),
);

/** transformers 5 puts under `rope_parameters` what earlier versions had as separate settings. */
export const ROPE_FIELDS = {
  rope_theta: v.nullish(Positive),
  rope_scaling: RopeSettings,
  rope_parameters: RopeSettings,
  partial_rotary_factor: v.nullish(Share),
  original_max_position_embeddings: v.nullish(Size),
  rope_interleaved: v.nullish(v.boolean()),
};

type RopeConfig = v.InferOutput<v.ObjectSchema<typeof ROPE_FIELDS, undefined>> & { max_position_embeddings: number };

type Settings = NonNullable<v.InferOutput<typeof RopeSettings>> & {
  theta: number;
  share: number;
  /** The context before and after scaling. */
  trainedLength: number;
  length: number;
};

/** Lowers the frequencies, so that the model can read a longer context than it was trained on. */
type Scaling = (frequencies: Float32Array, settings: Settings) => Omit<Rope, 'headWidth'>;

function needed(settings: Settings, name: 'factor' | 'low_freq_factor' | 'high_freq_factor'): number {
  const value = settings[name];
  if (value) return value;
  throw new InputError(`the RoPE scaling lacks "${name}". Use the config that the trainer saved.`);
}

/** Where `value` lies from `low` (0) to `high` (1). */
const ramp = (value: number, low: number, high: number): number =>
  Math.min(1, Math.max(0, (value - low) / (high - low || 0.001)));

const slowed = (frequency: number, factor: number, share: number): number => frequency * (1 - share + share / factor);

const unscaled: Scaling = (frequencies) => ({ frequencies, amplitude: 1 });

const linear: Scaling = (frequencies, settings) => ({
  frequencies: frequencies.map((frequency) => frequency / needed(settings, 'factor')),
  amplitude: 1,
});

const llama3: Scaling = (frequencies, settings) => ({
  frequencies: frequencies.map((frequency) => {
    const turns = (settings.trainedLength * frequency) / (2 * Math.PI);
    const spared = ramp(turns, needed(settings, 'low_freq_factor'), needed(settings, 'high_freq_factor'));
    return slowed(frequency, needed(settings, 'factor'), 1 - spared);
  }),
  amplitude: 1,
});

const yarn: Scaling = (frequencies, settings) => {
  const { theta, trainedLength, mscale, mscale_all_dim: divisor, truncate = true } = settings;
  const factor = settings.factor ?? settings.length / trainedLength;
  const pairWithRotations = (turns: number): number =>
    (frequencies.length * Math.log(trainedLength / (turns * 2 * Math.PI))) / Math.log(theta);
  const [fast, slow] = [pairWithRotations(settings.beta_fast ?? 32), pairWithRotations(settings.beta_slow ?? 1)];
  const low = Math.max(0, truncate ? Math.floor(fast) : fast);
  const high = Math.min(2 * frequencies.length - 1, truncate ? Math.ceil(slow) : slow);
  const gain = (weight: number): number => 1 + 0.1 * weight * Math.log(Math.max(1, factor));
  return {
    frequencies: frequencies.map((frequency, pair) => slowed(frequency, factor, ramp(pair, low, high))),
    amplitude: settings.attention_factor ?? (mscale && divisor ? gain(mscale) / gain(divisor) : gain(1)),
  };
};

const SCALINGS = new Map<string, Scaling>([
  ['default', unscaled],
  ['linear', linear],
  ['llama3', llama3],
  ['yarn', yarn],
]);

/** LongRoPE as it is for a text that is no longer than the trained length. */
const shortLongRope: Scaling = (frequencies, settings) => {
  const { short_factor: factors = [], trainedLength } = settings;
  if (factors.length !== frequencies.length) {
    throw new InputError(
      `"short_factor" has ${factors.length} values, not ${frequencies.length}. Use the config that the trainer saved.`,
    );
  }
  const factor = Math.max(1, settings.factor ?? settings.length / trainedLength);
  return {
    frequencies: frequencies.map((frequency, pair) => frequency / factors[pair]!),
    amplitude: settings.attention_factor ?? Math.sqrt(1 + Math.log(factor) / Math.log(trainedLength)),
  };
};

/** Phi-3's first configs called LongRoPE "su" and "yarn". */
const PHI_SCALINGS = new Map<string, Scaling>([
  ['default', unscaled],
  ...['longrope', 'su', 'yarn'].map((type) => [type, shortLongRope] as const),
]);

export const ropeTypeOf = (settings: v.InferOutput<typeof RopeSettings>): string =>
  settings?.rope_type ?? settings?.type ?? 'default';

function settingsOf(config: RopeConfig): Settings {
  const given = [config.rope_scaling, config.rope_parameters].find((one) => Object.keys(one ?? {}).length > 0) ?? {};
  const length = config.max_position_embeddings;
  return {
    ...given,
    theta: given.rope_theta ?? config.rope_theta ?? 10000,
    share: given.partial_rotary_factor ?? config.partial_rotary_factor ?? 1,
    trainedLength: config.original_max_position_embeddings ?? given.original_max_position_embeddings ?? length,
    length,
  };
}

/** Rotates only the share of each head's channels that the config names. */
export function partialRopeOf(config: RopeConfig, headWidth: number, scalings = SCALINGS): Rope {
  const settings = settingsOf(config);
  const type = ropeTypeOf(settings);
  // Qwen-VL's RoPE has three axes, on which a text's token has one and the same position.
  const scaling = scalings.get(type === 'mrope' ? 'default' : type);
  if (!scaling) throw unsupported('RoPE scaling', type, scalings.keys());
  if (config.rope_interleaved) throw unsupported('rope_interleaved setting', true, ['false']);
  const width = Math.floor(headWidth * settings.share);
  if (width === 0 || width % 2 !== 0) {
    throw new InputError(`RoPE turns pairs, and cannot take ${width} channels of a head. Check the head's width.`);
  }
  // This rounds to float32 where PyTorch does, because a large position multiplies any difference.
  const frequency = (pair: number): number => 1 / Math.fround(settings.theta ** Math.fround((2 * pair) / width));
  const frequencies = Float32Array.from(
    { length: width / 2 },
    (_, pair) => frequency(pair) / (settings.frequency_divisors?.[pair] ?? 1),
  );
  return { headWidth, ...scaling(frequencies, settings) };
}

export function ropeOf(config: RopeConfig, headWidth: number): Rope {
  const { share } = settingsOf(config);
  if (share !== 1) throw unsupported('partial_rotary_factor', share, ['1']);
  return partialRopeOf(config, headWidth);
}

/** It holds for the first `trainedLengthOf` positions. */
export const phiRopeOf: typeof ropeOf = (config, headWidth) => partialRopeOf(config, headWidth, PHI_SCALINGS);

/** The length of the context without its scaling. */
export function trainedLengthOf(config: RopeConfig): number {
  const settings = settingsOf(config);
  return ropeTypeOf(settings) === 'default' ? settings.length : Math.min(settings.length, settings.trainedLength);
}
