/** Which files of a folder make a checkpoint, and what to say when they are not there. */
import * as v from 'valibot';
import { readJson, type Folder, type SourceFile } from '../data/files';
import { InputError } from '../common/errors';
import { checkSize } from '../common/limits';
import { readHeader } from './weights/safetensors';
import { ggufModel, pickledModel } from './conversions';
import type { TensorIndex } from './tensors';

const SINGLE_FILE = 'model.safetensors';
const SHARD_INDEX = 'model.safetensors.index.json';
const ShardIndex = v.object({
  weight_map: v.record(v.string(), v.pipe(v.string(), v.regex(/^[^\\/]+\.safetensors$/))),
});

export const ADAPTER_WEIGHTS = /^(adapter_model\.(safetensors|bin)|adapters\.safetensors)$/;
export const CONFIG_FILES = ['config.json', 'generation_config.json'];
export const TOKENIZER_FILES = [
  'tokenizer.json',
  'tokenizer_config.json',
  'special_tokens_map.json',
  'chat_template.jinja',
];
export const PROCESSOR_FILES = ['processor_config.json', 'preprocessor_config.json', 'chat_template.json'];

export const holdsAdapter = ({ names }: Folder): boolean => names.some((name) => ADAPTER_WEIGHTS.test(name));

/** Only such a folder can be half written. One on the web that lacks a file is more likely the wrong address. */
export const isLocal = (folder: Folder): boolean => folder.beside !== undefined;

export interface NamedFile {
  name: string;
  file: SourceFile;
}

export interface AddedFile {
  file: SourceFile;
  position: number;
}

/** For all of a checkpoint's text files but tokenizer.json. */
export function withinLimit(file: SourceFile): SourceFile {
  checkSize(file, 'config');
  return file;
}

/** Gathers the files that a checkpoint uses, each once. */
export class CheckpointFiles {
  readonly list: NamedFile[] = [];

  constructor(private readonly folder: Folder) {}

  async add(name: string): Promise<AddedFile | undefined> {
    const position = this.list.findIndex((entry) => entry.name === name);
    if (position >= 0) return { file: this.list[position]!.file, position };
    const file = await this.folder.file(name);
    return file && { file, position: this.list.push({ name, file }) - 1 };
  }

  async addJson(name: string): Promise<Record<string, unknown> | undefined> {
    const added = await this.add(name);
    return added && readJson(withinLimit(added.file));
  }
}

export async function hasModelWeights(folder: Folder): Promise<boolean> {
  return Boolean((await folder.file(SINGLE_FILE)) ?? (await folder.file(SHARD_INDEX)));
}

/** A tokenizer in any form, read or not. */
export async function hasTokenizer(folder: Folder): Promise<boolean> {
  // A folder at a URL cannot be listed, and asking would fetch the whole file.
  if (folder.names.length === 0 && !isLocal(folder)) return true;
  return (
    folder.names.some((name) => /^(tokenizer\.model|vocab\.json)$/.test(name)) ||
    !!(await folder.file('tokenizer.json'))
  );
}

function otherFormat(folder: Folder): InputError | undefined {
  const pickle = folder.names.find((name) => /^pytorch_model.*\.bin$/.test(name));
  const gguf = folder.names.find((name) => name.endsWith('.gguf'));
  if (pickle) return pickledModel(folder, pickle);
  return gguf === undefined ? undefined : ggufModel(folder, gguf);
}

export function missingConfig(folder: Folder): InputError {
  const { label, names } = folder;
  if (names.includes('adapter_config.json')) {
    return new InputError(`${label}: this is an adapter, not a whole model. List it under a stage's "adapters".`);
  }
  const gguf = names.find((name) => name.endsWith('.gguf'));
  if (gguf) return ggufModel(folder, gguf);
  const inner = names.find((name) => /^checkpoint-\d+$/.test(name));
  const mend = inner
    ? `Name one checkpoint in it, such as ${label}/${inner}.`
    : 'Name the folder that save_pretrained wrote.';
  return new InputError(`${label}: there is no config.json. ${mend}`);
}

async function findWeights(files: CheckpointFiles, folder: Folder): Promise<AddedFile[]> {
  const { label } = folder;
  const single = await files.add(SINGLE_FILE);
  if (single) return [single];

  const index = await files.addJson(SHARD_INDEX);
  if (!index) {
    const mend = folder.warning
      ? 'It is not downloaded yet, and the Hub is out of reach: try again online.'
      : 'If saving was cut short, save the model again; save_pretrained writes that file.';
    throw (
      otherFormat(folder) ??
      new InputError(`${label}: there is no ${SINGLE_FILE}. ${mend}`, { isDamaged: isLocal(folder) })
    );
  }
  if (!v.is(ShardIndex, index))
    throw new InputError(`${label}/${SHARD_INDEX}: it lists no shards. Save the model again.`);
  const shards: AddedFile[] = [];
  for (const name of [...new Set(Object.values(index.weight_map))].sort()) {
    const shard = await files.add(name);
    if (!shard)
      throw new InputError(`${label}: the shard ${name} is missing. Copy or download it again.`, { isDamaged: true });
    shards.push(shard);
  }
  return shards;
}

export async function storedTensors(files: CheckpointFiles, folder: Folder): Promise<TensorIndex> {
  const stored: TensorIndex = new Map();
  for (const { file } of await findWeights(files, folder)) {
    for (const [name, entry] of await readHeader(file)) {
      const other = stored.get(name)?.file;
      if (other) {
        throw new InputError(
          `the tensor ${name} is both in ${other.label} and in ${file.label}. Save the model again, to an empty folder.`,
        );
      }
      stored.set(name, { kind: 'stored', name, file, ...entry });
    }
  }
  return stored;
}
