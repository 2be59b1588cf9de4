/** Opens a checkpoint from its config and headers alone, so that all it can get wrong is known before any download. */
import { readJson, type FileStamp, type Folder, type SourceFile } from '../../data/files';
import { InputError, located } from '../../errors';
import { sha256 } from '../../hash';
import { modelOf } from '../architectures/architectures';
import type { ChatTemplate } from '../../requests/chat';
import type { ExportBlueprint } from '../exports/export';
import type { TokenizerSetup } from '../text/tokenizer';
import { readHeader } from '../weights/safetensors';
import type { ReadFile, TensorIndex } from '../weights/weights';
import { CheckpointFiles, findWeights, missingConfig } from './files';
import { matchTensors } from './tensors';

/** All that an engine needs besides the files' bytes. It is plain data, so that it can go to a worker. */
export interface Blueprint {
  kind: 'weights';
  config: Record<string, unknown>;
  tensors: TensorIndex;
  headModule: string;
  tokenizer: TokenizerSetup & { file: number; size: number };
}

export interface Checkpoint<Plan = Blueprint | ExportBlueprint> {
  blueprint: Plan;
  contextLength: number;
  chatTemplate?: ChatTemplate;
  /** An export brings its own rounding, whatever the study's precision. */
  rounding?: string;
  /** The files that decide its responses. A blueprint refers to them by position. */
  files: { name: string; file: SourceFile }[];
  read: ReadFile;
}

/** What transformers' tokenizer classes assume where a config names no special token. */
const DEFAULT_PREFIXES = ['<s>', '<bos>', '<|endoftext|>'];

function specialToken(value: unknown): string | undefined {
  const token = typeof value === 'object' && value !== null && 'content' in value ? value.content : value;
  return typeof token === 'string' && token !== '' ? token : undefined;
}

export async function openTokenizer(files: CheckpointFiles, label: string): Promise<Blueprint['tokenizer']> {
  const tokenizer = await files.add('tokenizer.json');
  if (!tokenizer) {
    throw new InputError(
      `${label}: there is no tokenizer.json. Copy the tokenizer's files from the base model into this folder, ` +
        'or call tokenizer.save_pretrained on it.',
    );
  }
  const config = (await files.addJson('tokenizer_config.json')) ?? {};
  // transformers reads the older file only where the newer does not list the added tokens.
  const special = { ...config, ...(config.added_tokens_decoder ? {} : await files.addJson('special_tokens_map.json')) };
  const findDefault = async (): Promise<string | undefined> => {
    const added = JSON.stringify((await readJson(tokenizer.file)).added_tokens ?? []);
    return DEFAULT_PREFIXES.find((token) => added.includes(JSON.stringify(token)));
  };
  const prefixToken = specialToken(special.bos_token) ?? specialToken(special.eos_token) ?? (await findDefault());
  if (!prefixToken) {
    throw new InputError(
      `${label}: its tokenizer names no BOS or EOS token. Add "bos_token" to tokenizer_config.json.`,
    );
  }
  return {
    config,
    prefixToken,
    eosToken: specialToken(special.eos_token),
    eosIds: [],
    file: tokenizer.position,
    size: tokenizer.file.size,
  };
}

export async function openCheckpoint(folder: Folder): Promise<Checkpoint<Blueprint>> {
  const files = new CheckpointFiles(folder);
  const config = await files.addJson('config.json');
  if (!config) throw missingConfig(folder);
  const model = await located(`${folder.label}/config.json`, async () => modelOf(config));

  const stored: TensorIndex = new Map();
  for (const { file, position } of await findWeights(files, folder)) {
    for (const [name, entry] of await readHeader(file)) stored.set(name, { ...entry, file: position });
  }
  const matched = await located(folder.label, async () => matchTensors(model, stored));
  return {
    blueprint: { kind: 'weights', config, ...matched, tokenizer: await openTokenizer(files, folder.label) },
    contextLength: model.contextLength,
    files: files.list,
    read: (position, start, end) => files.list[position]!.file.read(start, end),
  };
}

export interface Identity {
  /** A hash of the content of all its files. It is the same on the Hub, on disk and in a drop. */
  fingerprint: string;
  files: FileStamp[];
}

export async function identify({ files }: Checkpoint): Promise<Identity> {
  const stamps: FileStamp[] = [];
  for (const { name, file } of files) stamps.push({ name, size: file.size, sha256: await file.sha256() });
  return { fingerprint: await sha256(JSON.stringify(stamps.map(({ name, sha256 }) => [name, sha256]))), files: stamps };
}
