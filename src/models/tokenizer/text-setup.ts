/** Finds a folder's tokenizer, special tokens and chat template, in the order in which transformers looks for them. */
import * as v from 'valibot';
import { readJson, type SourceFile } from '../../data/files';
import { InputError } from '../../common/errors';
import { checkSize } from '../../common/limits';
import type { ChatTemplate } from '../../requests/chat';
import { hasTokenizer, isLocal, type UsedFiles } from '../files';
import type { TokenizerSetup } from './tokenizer';

export interface TextSetup {
  tokenizer: TokenizerSetup & { file: SourceFile };
  /** An adapter may bring a chat template without a tokenizer, and that template then uses these. */
  specialTokens: ChatTemplate['specialTokens'];
  chatTemplate?: ChatTemplate;
}

/** What transformers' tokenizer classes assume where a config names no special token. */
const DEFAULT_PREFIXES = ['<s>', '<bos>', '<|endoftext|>'];

const NamedTemplates = v.array(v.object({ name: v.string(), template: v.string() }));
const AddedToken = v.object({ content: v.string() });

async function tokenizerFile(files: UsedFiles): Promise<SourceFile> {
  const { folder } = files;
  const file = await files.add('tokenizer.json');
  if (!file) {
    // transformers saves a tokenizer's config before its vocabulary.
    const isDamaged =
      isLocal(folder) && folder.names.includes('tokenizer_config.json') && !(await hasTokenizer(folder));
    const mend = isDamaged
      ? 'Copy or save the tokenizer again.'
      : "Copy the tokenizer's files from the base model into this folder, or call tokenizer.save_pretrained on it.";
    throw new InputError(`${folder.label}: there is no tokenizer.json. ${mend}`, { isDamaged });
  }
  checkSize(file, 'text');
  if (file.remote) return file;
  // Parsing megabytes is slow, so the file is parsed here only if its last bytes suggest that it is cut off.
  const end = new TextDecoder().decode(await file.read(Math.max(0, file.size - 16), file.size));
  if (!/\n}\s*$/.test(end)) await readJson(file);
  return file;
}

function specialTokensIn(config: Record<string, unknown>): TextSetup['specialTokens'] {
  const named = Object.entries(config).flatMap(([key, value]) => {
    const token = v.is(AddedToken, value) ? value.content : value;
    return key.endsWith('_token') && typeof token === 'string' && token !== '' ? [[key, token] as const] : [];
  });
  return Object.fromEntries(named);
}

async function defaultPrefix(tokenizer: SourceFile, label: string): Promise<string> {
  const added = JSON.stringify((await readJson(tokenizer)).added_tokens ?? []);
  const token = DEFAULT_PREFIXES.find((token) => added.includes(JSON.stringify(token)));
  if (token) return token;
  throw new InputError(`${label}: its tokenizer names no BOS or EOS token. Add "bos_token" to tokenizer_config.json.`);
}

/** Jinja in Python reads every line ending as \n. */
export const withNewlines = (source = ''): string => source.replace(/\r\n?/g, '\n');

export const templateFile = (files: UsedFiles): Promise<string> =>
  files.addText('chat_template.jinja').then(withNewlines);

async function templateSource(files: UsedFiles, config: Record<string, unknown>): Promise<string> {
  const own = await files.addText('chat_template.jinja');
  const given =
    (await files.addJson('processor_config.json'))?.chat_template ??
    (await files.addJson('chat_template.json'))?.chat_template ??
    own ??
    config.chat_template;
  const source = v.is(NamedTemplates, given) ? given.find(({ name }) => name === 'default')?.template : given;
  return typeof source === 'string' ? withNewlines(source) : '';
}

export async function openText(files: UsedFiles): Promise<TextSetup> {
  const file = await tokenizerFile(files);
  const config = (await files.addJson('tokenizer_config.json')) ?? {};
  // transformers reads this older file only where the config does not list the added tokens.
  const older = config.added_tokens_decoder ? {} : await files.addJson('special_tokens_map.json');
  const specialTokens = specialTokensIn({ ...config, ...older });
  const eosToken = specialTokens.eos_token;
  const prefixToken = specialTokens.bos_token ?? eosToken ?? (await defaultPrefix(file, files.folder.label));
  const eos =
    (await files.addJson('generation_config.json'))?.eos_token_id ?? (await files.addJson('config.json'))?.eos_token_id;
  const eosIds = [eos].flat().filter((id) => typeof id === 'number');
  const source = await templateSource(files, config);
  return {
    tokenizer: { config, prefixToken, eosToken, eosIds, file },
    specialTokens,
    chatTemplate: source ? { source, specialTokens } : undefined,
  };
}
