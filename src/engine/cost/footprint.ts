/** The least memory that a checkpoint takes on a device, from its config and the sizes of its files. */
import { sum } from '../../common/numbers';
import type { DeviceKind, Precision } from '../../requests/engine';
import { modelOf } from '../../models/architectures/architectures';
import { record, recordDecoder, type Model } from '../../models/architectures/net';
import { ofKind, weightsIn, type Weight } from '../../models/architectures/operations';
import { bytesOfExport, type Checkpoint, type ExportBlueprint } from '../../models/checkpoint';
import { cacheBytesPerToken, tapBytesPerToken } from '../cache-layout';
import { isFusable } from '../onnx/attention';
import { basisOf } from '../weights/basis';
import { slicesOf, type Slice } from '../weights/matrices';
import { bitsFor, rowBytesOf } from '../weights/quantization';
import { valuesIn } from '../../models/weights/safetensors';

export interface Footprint {
  bytes: number;
  /** The size of the largest matrix, which a GPU must hold in one buffer. */
  bufferBytes: number;
}

export interface Use {
  device: DeviceKind;
  precision: Precision;
  /** Without images, the vision tower is not loaded. */
  hasImages: boolean;
}

/** While a session is made, the native runtime has its own copy of its constants beside ours. */
const COPIES: Record<DeviceKind, number> = { native: 2, wasm: 1, webgpu: 1 };
/** A perplexity task's usual window. */
const CACHED_TOKENS = 512;
/** WASM holds the inputs of convolutions for all the tokens of a pass. */
const WASM_PASS_TOKENS = 256;
/** While a matrix is quantized, its stored bytes (two a value or more) and its floats are held too. */
const STAGING_BYTES_A_VALUE = 6;

const bytesOf = (slice: Slice): number =>
  slice.rows * (slice.bits ? sum(Object.values(rowBytesOf(slice))) : 4 * slice.columns);

function ofWeights(model: Model, headModule: string, { device, precision, hasImages }: Use): Footprint {
  const decoder = recordDecoder(model, headModule);
  const parts = hasImages && model.vision ? [model.vision.tower, model.vision.connector] : [];
  const weights = weightsIn([...parts.flatMap(({ describe }) => record(describe)), ...decoder]);
  const sizeOf = (some: Weight[]): number => sum(some.flatMap((weight) => slicesOf(weight, precision)).map(bytesOf));
  // Natively, only matrices of four bits are constants.
  const constants = sizeOf(weights.filter(({ role }) => bitsFor(precision, role) === 4));
  const bytes = sizeOf(weights) + (COPIES[device] - 1) * constants;

  // The embedding and the head are held in slices that any GPU can bind. Fused attention stacks three matrices.
  const matrices = weights.filter(({ role }) => role === 'layer').map(({ shape }) => valuesIn(shape));
  const fused = device === 'webgpu' && isFusable(decoder) ? ofKind(decoder, 'attend') : [];
  const stacks = fused.map(({ inputs }) => decoder[0]!.width * sum(inputs.map(({ width }) => width)));
  const [mostValues, bits] = [Math.max(...matrices, ...stacks), bitsFor(precision, 'layer')];

  const taps = device === 'wasm' ? WASM_PASS_TOKENS * tapBytesPerToken(decoder) : 0;
  const work = CACHED_TOKENS * cacheBytesPerToken(decoder) + taps + (bits ? STAGING_BYTES_A_VALUE * mostValues : 0);
  return { bytes: bytes + work, bufferBytes: (mostValues * (bits ?? 32)) / 8 };
}

/** An export's tensors are unknown until it is downloaded, but the largest is its embedding. */
function ofExport(blueprint: ExportBlueprint, { device }: Use): Footprint {
  const { config, vocabulary, precision } = blueprint;
  const bytes = bytesOfExport(blueprint);
  const { hidden_size: width } = { ...config, ...(config.text_config as object | undefined) };
  const embeddingBytes = vocabulary * (Number(width) || 0) * { f32: 4, q8: 1, q4: 0.5 }[precision];
  return { bytes: COPIES[device] * bytes, bufferBytes: Math.min(bytes, embeddingBytes) };
}

/** Merges add nothing, since they are computed a block at a time. */
export function footprintOf(blueprint: Checkpoint['blueprint'], use: Use): Footprint {
  if (blueprint.kind === 'export') return ofExport(blueprint, use);
  const { bytes, bufferBytes } = ofWeights(modelOf(blueprint.config), blueprint.headModule, use);
  return { bytes: bytes + 4 * basisOf(blueprint).adapterValues, bufferBytes };
}
