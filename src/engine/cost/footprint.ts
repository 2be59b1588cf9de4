/** The least memory that a checkpoint takes on a device, from its config and the sizes of its files. */
import { sum } from '../../common/numbers';
import type { DeviceKind, Precision } from '../../requests/engine';
import { modelOf } from '../../models/architectures/architectures';
import type { Model, Net, VisionNet } from '../../models/architectures/net';
import { shapesIn } from '../../models/architectures/shapes';
import type { Checkpoint, ExportBlueprint } from '../../models/checkpoint';
import { survey } from '../onnx/attention';
import { BLOCK, bitsFor, blocksIn, zeroBytesIn, type Bits } from '../weights/quantization';
import { valuesIn } from '../../models/weights/safetensors';

export interface Footprint {
  bytes: number;
  /** Of the largest matrix, which a GPU holds in one buffer. */
  bufferBytes: number;
}

export interface Use {
  device: DeviceKind;
  precision: Precision;
  /** Without images, no tower is built. */
  hasImages: boolean;
}

/** While a session is made, the native runtime has its own copy of the weights beside ours. */
const COPIES: Record<DeviceKind, number> = { native: 2, wasm: 1, webgpu: 1 };
/** A perplexity task's usual window. */
const CACHED_TOKENS = 512;
/** A matrix is rounded from its stored bytes, two a value or more, by way of floats. */
const STAGING_BYTES_A_VALUE = 6;

function matrixBytes(rows: number, columns: number, bits: Bits | undefined): number {
  if (!bits) return 4 * rows * columns;
  return rows * (blocksIn(columns) * ((BLOCK * bits) / 8 + 4) + (bits === 4 ? zeroBytesIn(columns) : 0));
}

function ofWeights(model: Model, headModule: string, { device, precision, hasImages }: Use): Footprint {
  const [layerBits, vocabularyBits] = [bitsFor(precision, 'layer'), bitsFor(precision, 'vocabulary')];
  const matrices = new Map<string, number>();
  const stacksProjections = device === 'webgpu' && survey(model, headModule).isFusable;
  let [modelWidth, slotBytes, mostValues] = [0, 0, 0];

  const shapes = shapesIn((net) => {
    const layer =
      (project: Net['linear']): Net['linear'] =>
      (x, module, width, hasBias) => {
        matrices.set(`${module}.weight`, matrixBytes(width, x.width, layerBits));
        mostValues = Math.max(mostValues, width * x.width);
        return project(x, module, width, hasBias);
      };
    // The embedding and the head are held in slices that any GPU can bind.
    const sliced = (module: string, rows: number, width: number): void =>
      void matrices.set(`${module}.weight`, matrixBytes(rows, width, vocabularyBits));
    const counting: Net & VisionNet = {
      ...net,
      linear: layer(net.linear),
      conv1d: layer(net.conv1d),
      embed(module, vocabulary, width) {
        sliced(module, vocabulary, (modelWidth = width));
        return { width };
      },
      predict: (x, module, vocabulary) => sliced(module, vocabulary, x.width),
      attend(query, key, value) {
        slotBytes += 4 * (key.width + value.width);
        if (stacksProjections) mostValues = Math.max(mostValues, (query.width + key.width + value.width) * modelWidth);
        return query;
      },
    };
    if (hasImages) for (const part of [model.vision?.tower, model.vision?.connector]) part?.describe(counting);
    model.describe(counting, headModule);
  });

  const unrounded = [...shapes].flatMap(([name, shape]) => (matrices.has(name) ? [] : 4 * valuesIn(shape)));
  const weights = sum([...matrices.values()]) + sum(unrounded);
  const work = CACHED_TOKENS * slotBytes + (layerBits ? STAGING_BYTES_A_VALUE * mostValues : 0);
  return { bytes: COPIES[device] * weights + work, bufferBytes: (mostValues * (layerBits ?? 32)) / 8 };
}

/** An export's tensors show only in a download. But its largest is its embedding, of half a byte a value or more. */
function ofExport(blueprint: ExportBlueprint, { device }: Use): Footprint {
  const { config, vision, vocabulary, precision } = blueprint;
  const graphs = vision ? [blueprint, vision.tower, vision.embedding] : [blueprint];
  const bytes = sum(graphs.flatMap(({ graph, data }) => [graph, ...data].map(({ size }) => size)));
  const { hidden_size: width } = { ...config, ...(config.text_config as object | undefined) };
  const embeddingBytes = vocabulary * (Number(width) || 0) * { f32: 4, q8: 1, q4: 0.5 }[precision];
  return { bytes: COPIES[device] * bytes, bufferBytes: Math.min(bytes, embeddingBytes) };
}

/** Adapters and merges add nothing, since they are computed a block at a time. */
export function footprintOf(blueprint: Checkpoint['blueprint'], use: Use): Footprint {
  return blueprint.kind === 'export'
    ? ofExport(blueprint, use)
    : ofWeights(modelOf(blueprint.config), blueprint.headModule, use);
}
