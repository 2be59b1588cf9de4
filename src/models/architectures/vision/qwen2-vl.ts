/** Qwen2-VL and Qwen2.5-VL. The later tower has a llama's norms and MLP, and most of its layers attend within windows. */
import * as v from 'valibot';
import { InputError } from '../../../common/errors';
import { range } from '../../../common/numbers';
import type { Grid } from '../../processors/processor';
import { patchesByToken } from '../../processors/qwen-vl';
import { activationNamed, parseConfig, Positive, Size } from '../config';
import { gatedMlp } from '../decoder';
import { qwen2VlText } from '../multimodal';
import { scope, type Architecture, type Model, type Net, type Scope, type Tensor } from '../net';
import { EPSILON, merged, qwenTower, QwenTowerConfig, sectionsOf, TOWER, withQwenVision } from './qwen-tower';
import { plainMlp, towerActivation } from './vit';

const FirstConfig = v.object({
  ...QwenTowerConfig.entries,
  /** In this family it is the width of the merger's output. */
  hidden_size: v.optional(Size, 3584),
  embed_dim: v.optional(Size, 1280),
  mlp_ratio: v.optional(Positive, 4),
  hidden_act: v.optional(v.string(), 'quick_gelu'),
});

const LaterConfig = v.object({
  ...QwenTowerConfig.entries,
  hidden_size: v.optional(Size, 3584),
  intermediate_size: v.optional(Size, 3420),
  hidden_act: v.optional(v.string(), 'silu'),
  window_size: v.optional(Size, 112),
  fullatt_block_indexes: v.optional(v.array(v.number()), [7, 15, 23, 31]),
});

interface Blocks {
  width: number;
  /** Normalises each run of `width` channels. */
  norm(net: Net, x: Tensor, module: string): Tensor;
  mlp(net: Net, x: Tensor, at: Scope): Tensor;
  windows?: { groupsOf(grid: Grid): number[]; fullLayers: number[] };
}

function modelWith(
  json: Record<string, unknown>,
  config: v.InferOutput<typeof QwenTowerConfig>,
  blocks: Blocks,
): Model {
  const { width, norm, mlp, windows } = blocks;
  const tower = qwenTower(config, width);
  function describe(net: Net): void {
    let x = tower.embed(net, false);
    for (let index = 0; index < config.depth; index++) {
      const at = scope(`${TOWER}.blocks.${index}`);
      x = net.add(x, tower.attend(net, norm(net, x, at('norm1')), at, windows && !windows.fullLayers.includes(index)));
      x = net.add(x, mlp(net, norm(net, x, at('norm2')), scope(at('mlp'))));
    }
    net.output(x);
  }
  const at = scope(`${TOWER}.merger`);
  return withQwenVision(qwen2VlText(json), json, {
    config,
    tower: { ...tower, groupsOf: windows?.groupsOf, describe },
    connector: {
      describe(net) {
        const patches = norm(net, net.input(width * config.spatial_merge_size ** 2), at('ln_q'));
        net.output(merged(net, patches, [at('mlp.0'), at('mlp.2')], config.out_hidden_size));
      },
    },
    pairAxes: () => sectionsOf(json, [16, 24, 24]).flatMap((pairs, axis) => range(pairs).fill(axis)),
  });
}

export const qwen2Vl: Architecture = (json) => {
  const saved = parseConfig(v.object({ vision_config: FirstConfig }), json).vision_config;
  const config = { ...saved, out_hidden_size: saved.hidden_size };
  const [width, activate] = [config.embed_dim, towerActivation(config.hidden_act)];
  return modelWith(json, config, {
    width,
    norm: (net, x, module) => net.layerNorm(x, module, EPSILON, width),
    mlp: (net, x, at) => plainMlp(net, x, at('fc'), Math.trunc(width * config.mlp_ratio), activate),
  });
};

export const qwen25Vl: Architecture = (json) => {
  const config = parseConfig(v.object({ vision_config: LaterConfig }), json).vision_config;
  const { hidden_size: width, spatial_merge_size: merge } = config;
  const layer = { mlpWidth: config.intermediate_size, activation: activationNamed(config.hidden_act) };
  // A window holds whole tokens. Its side is in patches here.
  const side = merge * Math.floor(config.window_size / merge / config.patch_size);
  if (side === 0) throw new InputError('a window is smaller than a token. Check "vision_config.window_size".');
  const groupsOf = (grid: Grid): number[] =>
    patchesByToken(grid, merge).map(
      ([row, column]) => Math.floor(row / side) * grid.columns + Math.floor(column / side),
    );
  return modelWith(json, config, {
    width,
    norm: (net, x, module) => net.rmsNorm(x, module, { epsilon: EPSILON }, width),
    mlp: (net, x, at) => gatedMlp(net, x, at, { ...layer, biases: { mlp: true } }),
    windows: { groupsOf, fullLayers: config.fullatt_block_indexes },
  });
};
