/** A checkpoint's tokenizer, with the special tokens that lm-evaluation-harness would use. */
import { Tokenizer as HubTokenizer } from '@huggingface/tokenizers';
import { blobFile, readJson, type Bytes } from '../../data/files';
import { InputError, messageOf } from '../../common/errors';
import { isRecord } from '../../common/exact-json';
import { withSplitting, type Splitting, type TokenizerJson } from './splitting';

export interface Tokenizer {
  /** The text's own tokens, with none added. */
  encode(text: string): number[];
  /** A model's vocabulary may be larger than its tokenizer's. The spare ids give no text. */
  decode(tokens: readonly number[], options?: { skipSpecial: boolean }): string;
  /** What the tokenizer puts before a text by default: a BOS token, or nothing. */
  leading: number[];
  /** The token that is used as the context where a request has none. */
  prefix: number;
  eosToken?: string;
  eosIds: number[];
}

/** What a stage takes over from earlier stages, so that their likelihoods are over the same tokens. */
export interface SharedTokens {
  prefixToken: string;
  splitting?: Splitting;
}

export interface TokenizerSetup {
  /** tokenizer_config.json */
  config: Record<string, unknown>;
  /** BOS where there is one, else EOS. */
  prefixToken: string;
  /** A generation ends at the tokenizer's EOS, and at those of generation_config.json (or else of config.json). */
  eosToken?: string;
  eosIds: number[];
  shared?: SharedTokens;
}

export function parseTokenizerFile(bytes: Bytes): Promise<Record<string, unknown>> {
  return readJson(blobFile('tokenizer.json', new Blob([bytes])));
}

/** The library's Digits step knows only 0 to 9, where Python's also splits at numerals such as ½ and ². */
function withAllNumerals(step: unknown): unknown {
  if (!isRecord(step)) return step;
  if (Array.isArray(step.pretokenizers)) return { ...step, pretokenizers: step.pretokenizers.map(withAllNumerals) };
  if (step.type !== 'Digits') return step;
  const pattern = { Regex: step.individual_digits ? '\\p{N}' : '\\p{N}+' };
  return { type: 'Split', pattern, behavior: 'Isolated', invert: false };
}

export function loadTokenizer(json: TokenizerJson, setup: TokenizerSetup): Tokenizer {
  const { config, prefixToken, eosToken, eosIds } = setup;
  let tokenizer: HubTokenizer;
  try {
    tokenizer = new HubTokenizer({ ...json, pre_tokenizer: withAllNumerals(json.pre_tokenizer) }, config);
  } catch (error) {
    throw new InputError(`tokenizer.json cannot be read (${messageOf(error)}). Save the tokenizer again.`);
  }
  const prefix = tokenizer.token_to_id(prefixToken);
  if (prefix === undefined) {
    throw new InputError(`tokenizer.json lacks the special token ${prefixToken}. Save the tokenizer again.`);
  }
  const encode = (text: string): number[] => tokenizer.encode(text, { add_special_tokens: false }).ids;
  // Only tokens added before the text are kept. An EOS added after it would be scored as part of a choice.
  const wrapped = tokenizer.encode('a').ids;
  return {
    encode,
    decode(tokens, { skipSpecial } = { skipSpecial: false }) {
      const known = tokens.filter((token) => tokenizer.id_to_token(token) !== undefined);
      if (known.length === 0) return '';
      return tokenizer.decode(known, { skip_special_tokens: skipSpecial, clean_up_tokenization_spaces: false });
    },
    leading: wrapped.slice(0, Math.max(0, wrapped.indexOf(encode('a')[0]!))),
    prefix,
    eosToken,
    eosIds,
  };
}

/** The tokenizer that likelihoods are scored with. */
export function loadSharedTokenizer(json: TokenizerJson, setup: TokenizerSetup): Tokenizer {
  const { prefixToken, splitting } = setup.shared ?? { prefixToken: setup.prefixToken };
  return loadTokenizer(splitting ? withSplitting(json, splitting) : json, { ...setup, prefixToken });
}
