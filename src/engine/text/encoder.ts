/** This folder turns requests into tokens that fit a model's context and vocabulary, and generated tokens into text. */
import { InputError } from '../../common/errors';
import { sha256 } from '../../common/hash';
import { Memo } from '../../common/memo';
import type { FileHandle } from '../../models/files';
import { loadSharedTokenizer, loadTokenizer, parseTokenizerFile } from '../../models/tokenizer/tokenizer';
import type { Tokenizer, TokenizerSetup } from '../../models/tokenizer/tokenizer';
import type { ReadFile } from '../../models/weights/weights';
import { encodeRequest, withLeading, type EncodedRequest, type ScoringRequest } from './encoding';
import { encodePrompt, type GenerationRequest, type Prompt } from './generation';

const OPENING_TOKENS = 128;

/** A trainer saves the same tokenizer with each checkpoint, and opening it takes longer than loading an adapter. */
const lastOpened = new Memo<[saved: Tokenizer, scoring: Tokenizer]>(1);

export interface Encoder {
  /** The checkpoint's tokenizer as it was saved. Generation uses it. */
  tokenizer: Tokenizer;
  /** It splits text as the earlier stages do, so that their likelihoods can be compared. */
  scoringTokenizer: Tokenizer;
  request(request: ScoringRequest): EncodedRequest;
  prompt(request: GenerationRequest): Prompt;
  /** The first tokens of a text, from which its embedding is made. An empty text gets the prefix token. */
  opening(text: string): number[];
}

export async function openEncoder(
  setup: TokenizerSetup & FileHandle,
  read: ReadFile,
  { contextLength, vocabulary }: { contextLength: number; vocabulary: number },
): Promise<Encoder> {
  const { file, size, ...settings } = setup;
  const bytes = await read(file, 0, size);
  const [tokenizer, scoringTokenizer] = await lastOpened.get([await sha256(bytes), settings], async () => {
    const json = await parseTokenizerFile(bytes);
    const saved = loadTokenizer(json, setup);
    return [saved, setup.shared ? loadSharedTokenizer(json, setup) : saved];
  });

  function checkVocabulary({ tokens }: { tokens: readonly number[] }): void {
    const stray = tokens.find((token) => !(token < vocabulary));
    if (stray === undefined) return;
    throw new InputError(
      `the tokenizer gives the token ${JSON.stringify(tokenizer.decode([stray]))} (id ${stray}), but the model has ` +
        `only ${vocabulary}. Use the tokenizer that the model was trained with.`,
    );
  }

  return {
    tokenizer,
    scoringTokenizer,
    request(request) {
      const encoded = encodeRequest(scoringTokenizer, request, contextLength);
      encoded.texts.flatMap(({ sequences }) => sequences).forEach(checkVocabulary);
      return encoded;
    },
    prompt(request) {
      const prompt = encodePrompt(tokenizer, request, contextLength);
      checkVocabulary(prompt);
      return prompt;
    },
    opening(text) {
      const tokens = withLeading(tokenizer, text).slice(0, Math.min(OPENING_TOKENS, contextLength));
      checkVocabulary({ tokens });
      return tokens.length > 0 ? tokens : [tokenizer.prefix];
    },
  };
}
