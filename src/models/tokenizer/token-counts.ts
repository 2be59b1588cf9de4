import type { Bytes } from '../../data/files';
import { stopwatch } from '../../common/numbers';
import { loadTokenizer, parseTokenizerFile, type TokenizerSetup } from './tokenizer';

export interface TokenCounts {
  /** One for each text. */
  tokens: number[];
  /** The time that loading the tokenizer took. Every stage that has this tokenizer will need as long. */
  openingSeconds: number;
}

/** `file` is tokenizer.json. */
export async function countTokens(setup: TokenizerSetup, file: Bytes, texts: readonly string[]): Promise<TokenCounts> {
  const lap = stopwatch();
  const tokenizer = loadTokenizer(await parseTokenizerFile(file), setup);
  const openingSeconds = lap();
  return { tokens: texts.map((text) => tokenizer.encode(text).length), openingSeconds };
}
