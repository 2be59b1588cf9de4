/** Opens an adapter from its config and header, and checks all that can be checked without its base. */
import { readJson, type Folder } from '../../data/files';
import { hubReference } from '../../data/references';
import { InputError, located } from '../../common/errors';
import { BYTES_PER_VALUE, readHeader, valuesIn } from '../weights/safetensors';
import { columnsOf } from '../weights/weights';
import type { AdapterFormat, AdapterTensor, Replacement, Role } from './adapter-format';
import { shapeText } from '../assembly';
import { openText, templateFile, type Text } from '../checkpoint';
import { pickledAdapter } from '../conversions';
import { CheckpointFiles, hasModelWeights, holdsAdapter, isLocal, withinLimit, type NamedFile } from '../files';
import { mlxFormat } from './mlx';
import { peftFormat } from './peft';
import { openProcessor, type SavedProcessor } from '../processor';

export const ADAPTER_CONFIG = 'adapter_config.json';

export interface Update {
  module: string;
  scale: number;
  left: AdapterTensor;
  right: AdapterTensor;
  lengths?: AdapterTensor;
  bias?: AdapterTensor;
}

export interface Adapter {
  format: AdapterFormat;
  /** The base that its config names, or nothing. */
  recordedBase: string;
  updates: Update[];
  replacements: (Replacement & { stored: AdapterTensor })[];
  text?: Text;
  /** A chat template that comes without a tokenizer. */
  template?: string;
  processor?: SavedProcessor;
  files: NamedFile[];
}

function baseIn(config: Record<string, unknown>): string {
  const { base_model_name_or_path: peftBase, model: mlxBase, revision } = config;
  const base = peftBase ?? mlxBase;
  if (typeof base !== 'string') return '';
  return typeof revision === 'string' && hubReference(`${base}@${revision}`) ? `${base}@${revision}` : base.trim();
}

/** The base of a folder's adapter: empty if it names none, and undefined if there is no adapter. */
export async function adapterBase(folder: Folder): Promise<string | undefined> {
  const config = await folder.file(ADAPTER_CONFIG);
  // A merged model is sometimes saved with the config of the adapter that it took in.
  const isLeftover = config && !holdsAdapter(folder) && (await hasModelWeights(folder));
  return config && !isLeftover ? baseIn(await readJson(withinLimit(config))) : undefined;
}

/** The same, but only for a folder that holds no whole model. */
export async function recordedBase(folder: Folder): Promise<string | undefined> {
  return (await folder.file(ADAPTER_CONFIG)) && !(await hasModelWeights(folder)) ? adapterBase(folder) : undefined;
}

function checkUpdate(module: string, parts: Partial<Record<Role, AdapterTensor>>, format: AdapterFormat): Update {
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

/** A convolution over patches is a product, so its factors are matrices, and its lengths a vector. */
function flattened(stored: AdapterTensor, role: Role): AdapterTensor {
  const { shape } = stored;
  if (shape.length !== 4) return stored;
  return { ...stored, shape: role === 'lengths' ? [valuesIn(shape)] : [shape[0]!, columnsOf(shape)] };
}

function sortTensors(tensors: AdapterTensor[], format: AdapterFormat): Pick<Adapter, 'updates' | 'replacements'> {
  if (tensors.length === 0) throw new InputError('it holds no tensors. Save the adapter again.');
  const modules = new Map<string, Partial<Record<Role, AdapterTensor>>>();
  const replacements: Adapter['replacements'] = [];
  for (const stored of tensors) {
    if (!Object.hasOwn(BYTES_PER_VALUE, stored.dtype)) {
      throw new InputError(`the tensor ${stored.name} is stored as ${stored.dtype}. Save it as BF16, F16 or F32.`);
    }
    const meaning = format.meaningOf(stored.name);
    if ('tensor' in meaning) replacements.push({ ...meaning, stored });
    else
      modules.set(meaning.module, { ...modules.get(meaning.module), [meaning.role]: flattened(stored, meaning.role) });
  }
  return { updates: Array.from(modules, ([module, parts]) => checkUpdate(module, parts, format)), replacements };
}

export async function openAdapter(folder: Folder): Promise<Adapter> {
  const { label } = folder;
  const files = new CheckpointFiles(folder);
  const config = await files.addJson(ADAPTER_CONFIG);
  if (!config) {
    throw new InputError(
      `${label}: there is no ${ADAPTER_CONFIG}. Name a folder that PEFT or mlx-lm wrote; a whole checkpoint is a stage's "model".`,
    );
  }
  const formatOf = 'lora_parameters' in config ? mlxFormat : peftFormat;
  const format = await located(`${label}/${ADAPTER_CONFIG}`, async () => formatOf(config));

  const file = (await files.add(format.weightsFile))?.file;
  if (!file) {
    if (folder.names.includes('adapter_model.bin')) throw pickledAdapter(folder);
    throw new InputError(`${label}: there is no ${format.weightsFile}. Copy or save the adapter again.`, {
      isDamaged: isLocal(folder),
    });
  }
  const header = await readHeader(file);
  const tensors = Array.from(header, ([name, entry]): AdapterTensor => ({ kind: 'stored', name, file, ...entry }));
  const sorted = await located(file.label, async () => sortTensors(tensors, format));

  // A tokenizer in a form that is not read must not give way to the base's unnoticed.
  const hasTokenizer = (await files.add('tokenizer.json')) ?? (await files.add('tokenizer_config.json'));
  const text = hasTokenizer && (await openText(files, folder));
  const template = text ? undefined : await templateFile(files);
  const processor = await openProcessor(files, label);
  return { format, recordedBase: baseIn(config), ...sorted, text, template, processor, files: files.list };
}
