/** A whole model as transformers saves it: its config, and its weights in shards of safetensors. */
import { InputError } from '../common/errors';
import { isRecord } from '../common/exact-json';
import { sum } from '../common/numbers';
import type { SourceFile } from '../data/files';
import { Evaluator } from '../engine/weights/evaluator';
import { withVocabulary } from '../models/architectures/architectures';
import { withNesting } from '../models/architectures/text-part';
import { isTied, vocabularyTensors, type Assembly, type FileTensor } from '../models/assembly';
import { shardIndexOf, SINGLE_FILE } from '../models/files';
import type { Formula } from '../models/weights/formula';
import { BYTES_PER_VALUE, valuesIn } from '../models/weights/safetensors';
import { columnsOf } from '../models/weights/weights';
import type { Weights } from '../run/stages/source';
import { checkpointUnder, completeOf } from './complete';
import { bytesIn, exactJson, jsonFile, safetensorsFile, type Files, type Json, type SavedTensor } from './files';
import { narrow } from './narrow';

export interface ModelOptions {
  /** Stores a whole model as float32, so that no weight is rounded. Otherwise each keeps its checkpoint's type. */
  isFloat32?: boolean;
  shardBytes?: number;
}

const SHARD_BYTES = 5e9;
const TYPE_NAMES: Record<string, string> = { BF16: 'bfloat16', F16: 'float16' };

/** The name of a tensor in the model that transformers builds. A checkpoint may store it under another. */
export const moduleName = ({ model }: Assembly, tensor: string): string =>
  model.hasTower ? withNesting(tensor) : tensor;

/** A tensor keeps the name that its checkpoint gave it, so whatever read that checkpoint reads this one. */
function savedName(assembly: Assembly, name: string, stored: FileTensor): string {
  const isBorrowed = vocabularyTensors(assembly.model).includes(name) && !stored.name.endsWith(lastModule(name));
  return isBorrowed ? moduleName(assembly, name) : stored.name.replace(/^(_orig_mod\.|module\.)+/, '');
}

const lastModule = (name: string): string => name.split('.').slice(-2).join('.');

const isCopied = (formula: Formula<SourceFile>, dtype: string): formula is FileTensor =>
  formula.kind === 'stored' && formula.dtype === dtype;

function readerOf(
  formula: Formula<SourceFile>,
  { name, dtype }: Pick<SavedTensor, 'name' | 'dtype'>,
  evaluator: Evaluator<SourceFile>,
): SavedTensor['read'] {
  if (isCopied(formula, dtype)) return (start, end) => formula.file.read(formula.start + start, formula.start + end);
  const rowBytes = columnsOf(formula.shape) * BYTES_PER_VALUE[dtype]!;
  return async (start, end) => {
    const [firstRow, endRow] = [Math.floor(start / rowBytes), Math.ceil(end / rowBytes)];
    const bytes = new Uint8Array((endRow - firstRow) * rowBytes);
    await evaluator.stream(formula, firstRow, endRow, name, (values, row) => {
      if (narrow(dtype, values, bytes.subarray(row * rowBytes))) return;
      throw new InputError(`the tensor ${name} has values too large for ${TYPE_NAMES[dtype]}. Save it as float32.`);
    });
    return bytes.subarray(start - firstRow * rowBytes, end - firstRow * rowBytes);
  };
}

function shardFiles(tensors: readonly SavedTensor[], shardBytes: number): Files {
  const shards: SavedTensor[][] = [];
  let filled = Infinity;
  for (const tensor of tensors) {
    if (filled + bytesIn(tensor) > shardBytes) {
      shards.push([]);
      filled = 0;
    }
    shards.at(-1)!.push(tensor);
    filled += bytesIn(tensor);
  }
  if (shards.length === 1) return new Map([[SINGLE_FILE, safetensorsFile(SINGLE_FILE, tensors)]]);

  const padded = (number: number): string => String(number).padStart(5, '0');
  const names = shards.map((_, shard) => `model-${padded(shard + 1)}-of-${padded(shards.length)}.safetensors`);
  const index = {
    metadata: {
      total_parameters: sum(tensors.map(({ shape }) => valuesIn(shape))),
      total_size: sum(tensors.map(bytesIn)),
    },
    weight_map: Object.fromEntries(shards.flatMap((own, shard) => own.map(({ name }) => [name, names[shard]]))),
  };
  const files: Files = new Map(names.map((name, shard) => [name, safetensorsFile(name, shards[shard]!)]));
  return files.set(shardIndexOf(SINGLE_FILE), jsonFile(shardIndexOf(SINGLE_FILE), index));
}

/** transformers 4 and 5 name the type differently, and each part of a multimodal model has its own. */
function asFloat32(config: Json): Json {
  const entries = Object.entries(config).map(([key, value]) => {
    if (/^(torch_)?dtype$/.test(key)) return [key, 'float32'];
    return [key, key.endsWith('_config') && isRecord(value) ? asFloat32(value) : value];
  });
  return Object.fromEntries(entries) as Json;
}

async function configOf(stage: Weights, isFloat32?: boolean): Promise<Json> {
  const [{ model }, first] = [stage.assembly, checkpointUnder(stage).assembly];
  let config: Json = await exactJson(first.files.find(({ name }) => name === 'config.json')!.file);
  // The note of where a model came from would be wrong now, and may be a path on the trainer's machine.
  delete config._name_or_path;
  if (model.vocabulary !== first.model.vocabulary) config = withVocabulary(config, model.vocabulary);
  if (model.head.isTied && !isTied(stage.assembly)) {
    config.tie_word_embeddings = false;
    if (isRecord(config.text_config)) config.text_config.tie_word_embeddings = false;
  }
  return isFloat32 ? asFloat32(config) : config;
}

export async function modelFiles(
  stage: Weights,
  { isFloat32, shardBytes = SHARD_BYTES }: ModelOptions,
): Promise<{ files: Files; roundedTo?: string }> {
  const [assembly, first] = [completeOf(stage), checkpointUnder(stage).assembly];
  const evaluator = new Evaluator<SourceFile>((file, start, end) => file.read(start, end));
  const tiedHead = assembly.model.head.isTied && isTied(assembly) && vocabularyTensors(assembly.model)[1];
  let roundedTo: string | undefined;
  const tensors = [...assembly.tensors].flatMap(([tensor, formula]): SavedTensor[] => {
    if (tensor === tiedHead) return [];
    const stored = (first.tensors.get(tensor) ?? first.unused!.get(tensor)) as FileTensor;
    const own = { name: savedName(assembly, tensor, stored), dtype: isFloat32 ? 'F32' : stored.dtype };
    if (!isCopied(formula, own.dtype)) roundedTo ??= TYPE_NAMES[own.dtype];
    return [{ ...own, shape: stored.shape.length > 0 ? formula.shape : [], read: readerOf(formula, own, evaluator) }];
  });
  const config = jsonFile('config.json', await configOf(stage, isFloat32));
  return { files: shardFiles(tensors, shardBytes).set(config.label, config), roundedTo };
}
