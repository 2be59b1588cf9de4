/**
 * Qwen3-VL. Its tower also has learned positions, which are stretched to the image. The states of some inner layers
 * ("DeepStack") are merged as well, and added to the image's tokens after the decoder's first layers.
 */
import * as v from 'valibot';
import { range } from '../../../common/numbers';
import type { Grid } from '../../processors/processor';
import { patchesByToken } from '../../processors/qwen-vl';
import { LayerCount, parseConfig, Size } from '../config';
import { qwen3VlText } from '../multimodal';
import { scope, type Architecture, type Model, type Net, type Tensor, type VisionPart } from '../net';
import { EPSILON, merged, qwenTower, QwenTowerConfig, sectionsOf, TOWER, withQwenVision } from './qwen-tower';
import { qwen35Text } from '../text/qwen3-5';
import { equalParts, furtherResult } from './vision';
import { plainMlp, towerActivation } from './vit';

const POSITIONS = `${TOWER}.pos_embed.weight`;

const Config = v.object({
  ...QwenTowerConfig.entries,
  depth: v.optional(LayerCount, 27),
  patch_size: v.optional(Size, 16),
  hidden_size: v.optional(Size, 1152),
  intermediate_size: v.optional(Size, 4304),
  hidden_act: v.optional(v.string(), 'gelu_pytorch_tanh'),
  num_position_embeddings: v.optional(Size, 2304),
  deepstack_visual_indexes: v.optional(v.array(v.number()), [8, 16, 24]),
});

type Config = v.InferOutput<typeof Config>;

/** What a family has where its config is silent. */
interface QwenDefaults {
  sections: number[];
  imageToken: number;
}

/** Interpolates the square table bilinearly, with its corners on the image's corner patches. */
function stretched(table: Float32Array, grid: Grid, config: Config): Float32Array {
  const { hidden_size: width, spatial_merge_size: merge } = config;
  const side = Math.floor(Math.sqrt(config.num_position_embeddings));
  function neighbours(patch: number, tokens: number): [index: number, share: number][] {
    const exact = Math.fround((patch * (side - 1)) / Math.max(1, tokens * merge - 1));
    const before = Math.floor(exact);
    return [
      [before, 1 - (exact - before)],
      [Math.min(side - 1, before + 1), exact - before],
    ];
  }
  const patches = patchesByToken(grid, merge);
  const vectors = new Float32Array(patches.length * width);
  patches.forEach(([row, column], patch) => {
    for (const [down, rowShare] of neighbours(row, grid.rows)) {
      for (const [across, columnShare] of neighbours(column, grid.columns)) {
        const [from, share] = [(down * side + across) * width, rowShare * columnShare];
        for (let channel = 0; channel < width; channel++)
          vectors[patch * width + channel]! += share * table[from + channel]!;
      }
    }
  });
  return vectors;
}

function towerOf(config: Config): VisionPart {
  const { hidden_size: width, deepstack_visual_indexes: tapped } = config;
  const [tower, activate] = [qwenTower(config, width), towerActivation(config.hidden_act)];
  return {
    ...tower,
    inputOf: async (patches, grid, read) => ({
      ...(await tower.inputOf(patches, grid, read)),
      given: { learned: stretched(await read(POSITIONS), grid, config) },
    }),
    describe(net) {
      const table = { name: POSITIONS, shape: [config.num_position_embeddings, width] };
      let x = net.add(tower.embed(net, true), net.given('learned', width, table));
      const states = range(config.depth).map((index) => {
        const at = scope(`${TOWER}.blocks.${index}`);
        const norm = (module: string): Tensor => net.layerNorm(x, at(module), EPSILON);
        x = net.add(x, tower.attend(net, norm('norm1'), at));
        return (x = net.add(x, plainMlp(net, norm('norm2'), at('mlp.linear_fc'), config.intermediate_size, activate)));
      });
      net.output(x, ...tapped.map((index) => states[index]!));
    },
  };
}

function connectorOf(config: Config): Pick<VisionPart, 'describe' | 'inputOf'> {
  const inner = range(config.deepstack_visual_indexes.length);
  const width = config.hidden_size * config.spatial_merge_size ** 2;
  function merger(net: Net, x: Tensor, module: string, span: number): Tensor {
    const at = scope(`${TOWER}.${module}`);
    return merged(
      net,
      net.layerNorm(x, at('norm'), EPSILON, span),
      [at('linear_fc1'), at('linear_fc2')],
      config.out_hidden_size,
    );
  }
  return {
    async inputOf(features) {
      const [vectors, ...states] = equalParts(features, 1 + inner.length);
      return { vectors: vectors!, given: Object.fromEntries(states.map((own, at) => [furtherResult(at), own])) };
    },
    describe: (net) =>
      net.output(
        merger(net, net.input(width), 'merger', config.hidden_size),
        ...inner.map((at) => merger(net, net.given(furtherResult(at), width), `deepstack_merger_list.${at}`, width)),
      ),
  };
}

const areRisingLayers = ({ deepstack_visual_indexes: tapped, depth }: Config): boolean =>
  tapped.every((layer, at) => Number.isInteger(layer) && layer > (tapped[at - 1] ?? -1) && layer < depth);

const Checked = v.pipe(Config, v.forward(v.check(areRisingLayers), ['deepstack_visual_indexes']));

function withTower(text: Model, json: Record<string, unknown>, config: Config, defaults: QwenDefaults): Model {
  const sections = sectionsOf(json, defaults.sections);
  const describe: Model['describe'] = (net, headModule) =>
    text.describe(net, headModule, (x, layer) =>
      layer < config.deepstack_visual_indexes.length ? net.add(x, net.given(furtherResult(layer), x.width)) : x,
    );
  return withQwenVision(
    { ...text, describe },
    { image_token_id: defaults.imageToken, ...json },
    {
      config,
      tower: towerOf(config),
      connector: connectorOf(config),
      // The axes take turns. Time has the pairs that are left when the others have had their share.
      pairAxes: (pairs) => range(pairs).map((pair) => (pair < 3 * sections[pair % 3]! ? pair % 3 : 0)),
    },
  );
}

export const qwen3Vl: Architecture = (json) => {
  const config = parseConfig(v.object({ vision_config: Checked }), json).vision_config;
  return withTower(qwen3VlText(json), json, config, { sections: [24, 20, 20], imageToken: 151655 });
};

/** Qwen3.5 has the same tower without DeepStack. */
export const qwen35Vl: Architecture = (json) => {
  const [text, saved] = [qwen35Text(json), parseConfig(v.object({ vision_config: v.nullish(Config) }), json)];
  if (!saved.vision_config) return text;
  const config = { ...saved.vision_config, deepstack_visual_indexes: [] };
  const model = withTower(text, json, config, { sections: [11, 11, 10], imageToken: 248056 });
  return model.vision ? { ...model, unused: /^mtp\./ } : text;
};
