/**
 * What the Qwen-VL models share. Their tower takes an image of any size, and turns its heads by a patch's row and
 * column. Their connector merges each square of patches into a token, whose row and column the decoder's RoPE knows too.
 */
import * as v from 'valibot';
import { InputError } from '../../../common/errors';
import { range } from '../../../common/numbers';
import type { Grid } from '../../processors/processor';
import { patchesByToken, qwenVlProcessor } from '../../processors/qwen-vl';
import { headWidthOf, LayerCount, parseConfig, Positive, Size } from '../config';
import { recordDecoder, type Model, type Net, type Scope, type Tensor, type Vision, type VisionPart } from '../net';
import { ofKind, type Rope } from '../operations';
import { ropeOf } from '../rope';
import { textConfigOf } from '../text-part';
import { TokenId } from './vit';

export const TOWER = 'model.visual';
export const EPSILON = 1e-6;

/** The defaults are Qwen2-VL's. */
export const QwenTowerConfig = v.object({
  depth: v.optional(LayerCount, 32),
  out_hidden_size: v.optional(Size, 3584),
  num_heads: v.optional(Size, 16),
  in_channels: v.optional(v.literal(3), 3),
  patch_size: v.optional(Size, 14),
  temporal_patch_size: v.optional(Size, 2),
  spatial_merge_size: v.optional(Size, 2),
  rope_parameters: v.nullish(
    v.object({ rope_type: v.optional(v.picklist(['axial', 'default'])), rope_theta: v.optional(Positive) }),
  ),
});

type Config = v.InferOutput<typeof QwenTowerConfig>;

/** Half of a head's pairs turn with the row, and the other half at the same frequencies with the column. */
function axialRope(config: Config, width: number): Rope {
  const headWidth = headWidthOf(width, config.num_heads, 'vision_config.num_heads');
  const settings = { rope_theta: config.rope_parameters?.rope_theta, max_position_embeddings: 1 };
  const { frequencies } = ropeOf(settings, headWidth / 2);
  return { headWidth, frequencies: Float32Array.of(...frequencies, ...frequencies), amplitude: 1 };
}

export interface QwenTower extends Omit<VisionPart, 'describe'> {
  inputOf: NonNullable<VisionPart['inputOf']>;
  embed(net: Net, hasBias: boolean): Tensor;
  attend(net: Net, x: Tensor, at: Scope, isGrouped?: boolean): Tensor;
}

/** All of a tower but its blocks, in which the families differ. */
export function qwenTower(config: Config, width: number): QwenTower {
  const { patch_size: side, temporal_patch_size: frames, spatial_merge_size: merge, num_heads: heads } = config;
  const rope = axialRope(config, width);
  const axes = range(rope.frequencies.length).map((pair) => Number(pair >= rope.frequencies.length / 2));
  return {
    tensors: /^model\.visual\.(patch_embed|pos_embed|blocks)\./,
    settings: config,
    rowsOf: ({ rows, columns }) => rows * columns * merge ** 2,
    width,
    inputOf: async (vectors, grid) => ({
      vectors,
      pairPositions: patchesByToken(grid, merge).map((place) => axes.map((axis) => place[axis]!)),
    }),
    embed: (net, hasBias) => net.embedPatches(`${TOWER}.patch_embed.proj`, [frames, side, side], width, hasBias),
    attend(net, x, at, isGrouped) {
      const [query, key, value] = net.splitQkv(net.linear(x, at('attn.qkv'), 3 * width, true), 1);
      const settings = { heads, isBidirectional: true, isGrouped };
      const attended = net.attend(net.rope(query, rope), net.rope(key, rope), value, settings);
      return net.linear(attended, at('attn.proj'), width, true);
    },
  };
}

/** The two layers that end every merger. `x` has a token's patches side by side. */
export function merged(net: Net, x: Tensor, [first, second]: string[], width: number): Tensor {
  return net.linear(net.activate(net.linear(x, first!, x.width, true), 'gelu'), second!, width, true);
}

const Sections = v.nullish(v.object({ mrope_section: v.optional(v.strictTuple([TokenId, TokenId, TokenId])) }));
const SavedSections = v.object({ rope_scaling: Sections, rope_parameters: Sections });

/** How many of the decoder's pairs of channels turn with time, with the row and with the column. */
export function sectionsOf(json: Record<string, unknown>, usual: number[]): number[] {
  const saved = parseConfig(SavedSections, textConfigOf(json));
  return saved.rope_scaling?.mrope_section ?? saved.rope_parameters?.mrope_section ?? usual;
}

interface Parts {
  config: Config;
  tower: VisionPart;
  connector: Pick<VisionPart, 'describe' | 'inputOf'>;
  /** Gets the number of pairs in one of the decoder's heads. */
  pairAxes(pairs: number): number[];
}

export function withQwenVision(text: Model, json: Record<string, unknown>, parts: Parts): Model {
  const { patch_size: side, temporal_patch_size: frames, spatial_merge_size: merge } = parts.config;
  const decoder = recordDecoder(text);
  const [{ width }, pairs] = [decoder[0]!, ofKind(decoder, 'rope')[0]!.rope.frequencies.length];
  // A tower that was made for another decoder can show it nothing, in transformers too.
  if (parts.config.out_hidden_size !== width) return text;
  const vision: Vision = {
    imageToken: parseConfig(v.object({ image_token_id: v.optional(TokenId, 151655) }), json).image_token_id,
    processor: qwenVlProcessor({ side, frames, merge }),
    tower: parts.tower,
    connector: {
      tensors: /^model\.visual\.(merger|deepstack_merger_list)\./,
      settings: { width },
      rowsOf: ({ rows, columns }: Grid) => rows * columns,
      width,
      ...parts.connector,
    },
    pairAxes: parts.pairAxes(pairs),
  };
  if (vision.pairAxes!.length === pairs) return { ...text, unused: undefined, vision };
  throw new InputError(`RoPE's three axes do not add up to a head's ${pairs} pairs. Check "mrope_section".`);
}
