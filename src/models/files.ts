/** The files that a model or an adapter is made of. */
import { readJson, readText, type Folder, type SourceFile } from '../data/files';
import { baseName } from '../data/references';
import { checkSize } from '../common/limits';

export const SINGLE_FILE = 'model.safetensors';
export const PYTORCH_FILE = 'pytorch_model.bin';
export const PYTORCH_ADAPTER = 'adapter_model.bin';
/** The files with a model's or an adapter's tensors. A trainer's other .bin files hold its settings and its state. */
export const TENSOR_FILE = /\.safetensors$|^(adapter_model|pytorch_model(-\d+-of-\d+)?)\.bin$/;
export const ADAPTER_CONFIG = 'adapter_config.json';
export const ADAPTER_WEIGHTS = /^(adapter_model\.(safetensors|bin)|adapters\.safetensors)$/;

export const holdsAdapter = ({ names }: Folder): boolean => names.some((name) => ADAPTER_WEIGHTS.test(name));

/** Only a local folder can be half written. If a folder on the web lacks a file, its address is probably wrong. */
export const isLocal = (folder: Folder): boolean => folder.beside !== undefined;

export const shardIndexOf = (single: string): string => `${single}.index.json`;

/** Whether the folder has the file `single`, or the shards that it was split into. */
export async function hasWeightsIn(folder: Folder, single: string): Promise<boolean> {
  return Boolean((await folder.file(single)) ?? (await folder.file(shardIndexOf(single))));
}

export async function hasModelWeights(folder: Folder): Promise<boolean> {
  if (await hasWeightsIn(folder, SINGLE_FILE)) return true;
  // Older trainers leave a pytorch_model.bin beside an adapter. It holds their state, and is no model of its own.
  if (!(await hasWeightsIn(folder, PYTORCH_FILE))) return false;
  return !((await folder.file('adapter_model.safetensors')) ?? (await folder.file(PYTORCH_ADAPTER)));
}

/** Whether the folder has a tokenizer in any format, including those that Ebbline does not read. */
export async function hasTokenizer(folder: Folder): Promise<boolean> {
  // A folder at a URL cannot be listed, and asking for the file would download all of it.
  if (folder.names.length === 0 && !isLocal(folder)) return true;
  const hasOtherFormat = folder.names.some((name) => /^(tokenizer\.model|vocab\.json)$/.test(name));
  return hasOtherFormat || Boolean(await folder.file('tokenizer.json'));
}

export interface NamedFile {
  name: string;
  file: SourceFile;
  /** What its tensors are read from, if it holds any. */
  values?: SourceFile;
}

/** An open file cannot be sent to a worker, so an engine knows each by its position among the model's files. */
export interface FileHandle {
  file: number;
  size: number;
  /** It has no folder, because that is how an ONNX graph refers to its data. */
  name: string;
}

export function handleOf(files: readonly NamedFile[], file: SourceFile): FileHandle {
  const position = files.findIndex((entry) => entry.file === file);
  return { file: position, size: file.size, name: baseName(files[position]!.name) };
}

/** Records which files of a folder are used. Their order is part of the fingerprint, and so of the cache's keys. */
export class UsedFiles {
  readonly list: NamedFile[] = [];

  constructor(readonly folder: Folder) {}

  async add(name: string): Promise<SourceFile | undefined> {
    const known = this.list.find((entry) => entry.name === name);
    if (known) return known.file;
    const file = await this.folder.file(name);
    if (file) this.list.push({ name, file });
    return file;
  }

  async addJson(name: string): Promise<Record<string, unknown> | undefined> {
    const file = await this.add(name);
    if (file) checkSize(file, 'config');
    return file && readJson(file);
  }

  async addText(name: string): Promise<string | undefined> {
    const file = await this.add(name);
    if (file) checkSize(file, 'config');
    return file && readText(file);
  }
}
