/** Opens an adapter from its config and header, and checks all that can be checked without its base. */
import type { Folder } from '../../data/files';
import { hubReference } from '../../data/references';
import { InputError, located } from '../../common/errors';
import { shapeText, type FileTensor } from '../assembly';
import {
  ADAPTER_CONFIG,
  hasModelWeights,
  holdsAdapter,
  isLocal,
  PYTORCH_ADAPTER,
  UsedFiles,
  type NamedFile,
} from '../files';
import type { SavedProcessor } from '../processors/processor';
import { openProcessor } from '../processors/saved';
import { tensorsIn } from '../transformers-folder';
import { openText, templateFile, type TextSetup } from '../tokenizer/text-setup';
import { BYTES_PER_VALUE, valuesIn } from '../weights/safetensors';
import { columnsOf } from '../weights/weights';
import type { AdapterFormat, Replacement, Role } from './adapter-format';
import { mlxFormat } from './mlx';
import { refuseOtherWeights } from './other-weights';
import { peftFormat } from './peft';

type UpdateParts = Partial<Record<Role, FileTensor>>;
export type Update = UpdateParts & { module: string; scale: number; left: FileTensor; right: FileTensor };

export interface Adapter {
  format: AdapterFormat;
  /** The base that its config names, if it names one. */
  recordedBase?: string;
  updates: Update[];
  replacements: (Replacement & { stored: FileTensor })[];
  text?: TextSetup;
  /** A chat template that comes without a tokenizer. */
  template?: string;
  processor?: SavedProcessor;
  files: NamedFile[];
}

function baseIn(config: Record<string, unknown>): string | undefined {
  const { base_model_name_or_path: peftBase, model: mlxBase, revision } = config;
  const base = peftBase ?? mlxBase;
  if (typeof base !== 'string' || base.trim() === '') return undefined;
  return typeof revision === 'string' && hubReference(`${base}@${revision}`) ? `${base}@${revision}` : base.trim();
}

/** Reads only the config of a folder's adapter. Undefined if there is no adapter. */
export async function adapterIn(folder: Folder): Promise<{ base?: string } | undefined> {
  if (!(await folder.file(ADAPTER_CONFIG))) return undefined;
  // A merged model is sometimes saved with the config of the adapter that was merged into it.
  if (!holdsAdapter(folder) && (await hasModelWeights(folder))) return undefined;
  return { base: baseIn((await new UsedFiles(folder).addJson(ADAPTER_CONFIG))!) };
}

/** Like `adapterIn`, but undefined for a folder that also holds a whole model. */
export async function loneAdapterIn(folder: Folder): Promise<{ base?: string } | undefined> {
  return (await folder.file(ADAPTER_CONFIG)) && !(await hasModelWeights(folder)) ? adapterIn(folder) : undefined;
}

function checkUpdate(module: string, parts: UpdateParts, format: AdapterFormat): Update {
  const fault = (cause: string): InputError =>
    new InputError(`${module} ${cause}. Check that ${ADAPTER_CONFIG} belongs to these weights, or save them again.`);
  const { left, right, lengths, bias } = parts;
  if (!left || !right) throw fault('has only one of its two low-rank matrices');
  if (format.isDora !== Boolean(lengths)) {
    throw fault(lengths ? "has DoRA's magnitudes, but the config does not ask for DoRA" : "lacks DoRA's magnitudes");
  }
  const { rank, scale } = format.settingsOf(module);
  if (left.shape.length !== 2 || right.shape.length !== 2 || left.shape[1] !== rank || right.shape[0] !== rank) {
    throw fault(`has the matrices ${shapeText(left.shape)} and ${shapeText(right.shape)}, and not the rank ${rank}`);
  }
  return { module, scale, left, right, lengths, bias };
}

/** The patch embedding is a convolution that runs as a matrix product, so its tensors are flattened. */
function flattened(stored: FileTensor, role: Role): FileTensor {
  const { shape } = stored;
  if (shape.length < 4) return stored;
  return { ...stored, shape: role === 'lengths' ? [valuesIn(shape)] : [shape[0]!, columnsOf(shape)] };
}

function sortTensors(tensors: FileTensor[], format: AdapterFormat): Pick<Adapter, 'updates' | 'replacements'> {
  if (tensors.length === 0) throw new InputError('it holds no tensors. Save the adapter again.');
  const parts = new Map<string, UpdateParts>();
  const replacements: Adapter['replacements'] = [];
  for (const stored of tensors) {
    if (!Object.hasOwn(BYTES_PER_VALUE, stored.dtype)) {
      throw new InputError(`the tensor ${stored.name} is stored as ${stored.dtype}. Save it as BF16, F16 or F32.`);
    }
    const meaning = format.meaningOf(stored.name);
    if ('tensor' in meaning) replacements.push({ ...meaning, stored });
    else parts.set(meaning.module, { ...parts.get(meaning.module), [meaning.role]: flattened(stored, meaning.role) });
  }
  return { updates: Array.from(parts, ([module, own]) => checkUpdate(module, own, format)), replacements };
}

export async function openAdapter(folder: Folder): Promise<Adapter> {
  const { label } = folder;
  const files = new UsedFiles(folder);
  const config = await files.addJson(ADAPTER_CONFIG);
  if (!config) {
    throw new InputError(
      `${label}: there is no ${ADAPTER_CONFIG}. Name a folder that PEFT or mlx-lm wrote; a whole checkpoint is a stage's "model".`,
    );
  }
  await refuseOtherWeights(folder);
  const formatOf = 'lora_parameters' in config ? mlxFormat : peftFormat;
  const format = await located(`${label}/${ADAPTER_CONFIG}`, async () => formatOf(config));

  const file = (await files.add(format.weightsFile)) ?? (await files.add(PYTORCH_ADAPTER));
  if (!file) {
    throw new InputError(`${label}: there is no ${format.weightsFile}. Copy or save the adapter again.`, {
      isDamaged: isLocal(folder),
    });
  }
  const tensors = await tensorsIn(files, file);
  const sorted = await located(file.label, async () => sortTensors(tensors, format));

  // A tokenizer_config.json alone counts too, so that an unreadable tokenizer is reported instead of being ignored.
  const hasTokenizer = (await files.add('tokenizer.json')) ?? (await files.add('tokenizer_config.json'));
  const text = hasTokenizer && (await openText(files));
  const template = text ? undefined : await templateFile(files);
  const processor = await openProcessor(files);
  return { format, recordedBase: baseIn(config), ...sorted, text, template, processor, files: files.list };
}
