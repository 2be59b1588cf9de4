/** Opens a checkpoint from its config and headers alone, so that all it can get wrong is known before any download. */
import * as v from 'valibot';
import { readJson, readText, stampOf, type FileStamp, type Folder, type SourceFile } from '../data/files';
import { InputError, located } from '../common/errors';
import { sha256 } from '../common/hash';
import { checkSize } from '../common/limits';
import { modelOf } from './architectures/architectures';
import type { ChatTemplate } from '../requests/chat';
import type { ExportBlueprint } from './onnx-export/export';
import type { Processor } from '../engine/images/idefics3';
import type { TokenizerSetup } from './tokenizer/tokenizer';
import { withFiles, type Formulas } from './weights/formula';
import type { ReadFile } from './weights/weights';
import { isTied, type Assembly } from './assembly';
import { bitsAndBytesModel } from './conversions';
import {
  CheckpointFiles,
  hasTokenizer,
  isLocal,
  missingConfig,
  storedTensors,
  withinLimit,
  type NamedFile,
} from './files';
import { ownProcessor } from './processor';
import { matchTensors } from './tensors';

/** All that an engine needs besides the files' bytes. It is plain data, so that it can go to a worker. */
export interface Blueprint {
  kind: 'weights';
  config: Record<string, unknown>;
  tensors: Formulas<number>;
  /** By position. Stages that share an open file give it the same id. */
  fileIds: string[];
  headModule: string;
  tokenizer: TokenizerSetup & { file: number; size: number };
  processor?: Processor;
}

export interface Checkpoint<Plan = Blueprint | ExportBlueprint> {
  blueprint: Plan;
  contextLength: number;
  takesImages?: boolean;
  onlyGenerates?: boolean;
  /** What a reader of its scores should know. */
  notice?: string;
  chatTemplate?: ChatTemplate;
  /** An export brings its own rounding, whatever the study's precision. */
  rounding?: string;
  /** The files that decide its responses. A blueprint refers to them by position. */
  files: NamedFile[];
  read: ReadFile;
}

/** What transformers' tokenizer classes assume where a config names no special token. */
const DEFAULT_PREFIXES = ['<s>', '<bos>', '<|endoftext|>'];

const NamedTemplates = v.array(v.object({ name: v.string(), template: v.string() }));
const BitsAndBytes = v.union([
  v.object({ quant_method: v.literal('bitsandbytes') }),
  v.object({ load_in_4bit: v.boolean() }),
  v.object({ load_in_8bit: v.boolean() }),
]);

function specialToken(value: unknown): string | undefined {
  const token = typeof value === 'object' && value !== null && 'content' in value ? value.content : value;
  return typeof token === 'string' && token !== '' ? token : undefined;
}

/** transformers reads the older file only where the newer does not list the added tokens. */
async function withSpecialTokens(files: CheckpointFiles, config: Record<string, unknown>): Promise<typeof config> {
  return { ...config, ...(config.added_tokens_decoder ? {} : await files.addJson('special_tokens_map.json')) };
}

async function eosIdsIn(files: CheckpointFiles): Promise<number[]> {
  const given =
    (await files.addJson('generation_config.json'))?.eos_token_id ?? (await files.addJson('config.json'))?.eos_token_id;
  return [given].flat().filter((id) => typeof id === 'number');
}

export async function openTokenizer(files: CheckpointFiles, label: string): Promise<Blueprint['tokenizer']> {
  const tokenizer = await files.add('tokenizer.json');
  if (!tokenizer) {
    throw new InputError(
      `${label}: there is no tokenizer.json. Copy the tokenizer's files from the base model into this folder, ` +
        'or call tokenizer.save_pretrained on it.',
    );
  }
  checkSize(tokenizer.file, 'text');
  const config = (await files.addJson('tokenizer_config.json')) ?? {};
  const special = await withSpecialTokens(files, config);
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
    eosIds: await eosIdsIn(files),
    file: tokenizer.position,
    size: tokenizer.file.size,
  };
}

/** Jinja in Python reads every line ending as \n. */
const withNewlines = (source: string): string => source.replace(/\r\n?/g, '\n');

export async function templateFile(files: CheckpointFiles): Promise<string | undefined> {
  const added = await files.add('chat_template.jinja');
  return added && withNewlines(await readText(withinLimit(added.file)));
}

async function namedTokens(files: CheckpointFiles): Promise<ChatTemplate['specialTokens']> {
  const config = await withSpecialTokens(files, (await files.addJson('tokenizer_config.json')) ?? {});
  const named = Object.entries(config).flatMap(([key, value]) => {
    const token = key.endsWith('_token') && specialToken(value);
    return token ? [[key, token] as const] : [];
  });
  return Object.fromEntries(named);
}

export async function openChatTemplate(files: CheckpointFiles): Promise<ChatTemplate | undefined> {
  const config = (await files.addJson('tokenizer_config.json')) ?? {};
  const own = await templateFile(files);
  // A processor's template comes before its tokenizer's, in transformers' order.
  const given =
    (await files.addJson('processor_config.json'))?.chat_template ??
    (await files.addJson('chat_template.json'))?.chat_template ??
    own ??
    config.chat_template;
  const source = v.is(NamedTemplates, given) ? given.find(({ name }) => name === 'default')?.template : given;
  if (typeof source !== 'string' || source === '') return undefined;
  return { source: withNewlines(source), specialTokens: await namedTokens(files) };
}

/** Only the engine parses a tokenizer, which is megabytes long. Its last bytes show sooner whether it is cut off. */
async function checkWhole(file: SourceFile): Promise<void> {
  if (file.remote) return;
  const end = new TextDecoder().decode(await file.read(Math.max(0, file.size - 16), file.size));
  if (!/\n}\s*$/.test(end)) await readJson(file);
}

export type Text = Pick<Assembly, 'tokenizer' | 'specialTokens' | 'chatTemplate'>;

export async function openText(files: CheckpointFiles, folder: Folder): Promise<Text> {
  const { label, names } = folder;
  // A tokenizer's config is saved before its vocabulary.
  const isHalfSaved = isLocal(folder) && names.includes('tokenizer_config.json') && !(await hasTokenizer(folder));
  if (isHalfSaved) {
    throw new InputError(`${label}: there is no tokenizer.json. Copy or save the tokenizer again.`, {
      isDamaged: true,
    });
  }
  const tokenizer = await openTokenizer(files, label);
  const { file } = files.list[tokenizer.file]!;
  await checkWhole(file);
  return {
    tokenizer: { ...tokenizer, file },
    specialTokens: await namedTokens(files),
    chatTemplate: await openChatTemplate(files),
  };
}

export async function openModel(folder: Folder): Promise<Assembly> {
  const files = new CheckpointFiles(folder);
  const config = await files.addJson('config.json');
  if (!config) throw missingConfig(folder);
  if (v.is(BitsAndBytes, config.quantization_config)) throw bitsAndBytesModel(folder);
  const model = await located(`${folder.label}/config.json`, async () => modelOf(config));

  const stored = await storedTensors(files, folder);
  const tensors = await located(folder.label, async () => matchTensors(model, stored));
  const text = await openText(files, folder);
  const processor = model.vision && (await ownProcessor(files, folder.label, model.vision));
  return { config, model, tensors, ...text, processor, files: files.list };
}

const fileIds = new WeakMap<SourceFile, string>();

function idOf(file: SourceFile): string {
  if (!fileIds.has(file)) fileIds.set(file, crypto.randomUUID());
  return fileIds.get(file)!;
}

export function checkpointOf(assembly: Assembly): Checkpoint<Blueprint> {
  const { config, model, tensors, tokenizer, chatTemplate, processor, files } = assembly;
  const positions = new Map(files.map(({ file }, position) => [file, position]));
  const positionOf = (file: SourceFile): number => positions.get(file)!;
  return {
    blueprint: {
      kind: 'weights',
      config,
      tensors: withFiles(tensors, positionOf),
      fileIds: files.map(({ file }) => idOf(file)),
      headModule: isTied(assembly) ? model.head.embedding : model.head.module,
      tokenizer: { ...tokenizer, file: positionOf(tokenizer.file), size: tokenizer.file.size },
      processor,
    },
    contextLength: model.contextLength,
    takesImages: model.vision !== undefined,
    chatTemplate,
    files,
    read: (position, start, end) => files[position]!.file.read(start, end),
  };
}

export interface Identity {
  /** A hash of the content of all its files. It is the same on the Hub, on disk and in a drop. */
  fingerprint: string;
  files: FileStamp[];
}

export async function identify({ files }: Pick<Checkpoint, 'files'>): Promise<Identity> {
  const stamps: FileStamp[] = [];
  for (const { name, file } of files) stamps.push(await stampOf(file, name));
  return { fingerprint: await sha256(JSON.stringify(stamps.map(({ name, sha256 }) => [name, sha256]))), files: stamps };
}
