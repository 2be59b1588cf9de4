/** A checkpoint's tokenizer, set to its model's context and held to its vocabulary. */
import { InputError } from '../../common/errors';
import type { ReadFile } from '../../models/weights/weights';
import { encodeRequest, withLeading, type EncodedRequest, type ScoringRequest } from './encoding';
import { encodePrompt, type GenerationRequest } from './generation';
import {
  loadSharedTokenizer,
  loadTokenizer,
  parseTokenizerFile,
  type Tokenizer,
  type TokenizerSetup,
} from '../../models/tokenizer/tokenizer';

const OPENING_TOKENS = 128;

export interface Encoder {
  /** As it was saved. Replies come from it. */
  tokenizer: Tokenizer;
  /** It gives the tokens that the earlier stages are scored on. */
  scoringTokenizer: Tokenizer;
  request(request: ScoringRequest): EncodedRequest;
  prompt(request: GenerationRequest): ReturnType<typeof encodePrompt>;
  /** The tokens that a text's vector is made from. An empty text has the prefix token. */
  opening(text: string): number[];
}

export async function openEncoder(
  setup: TokenizerSetup & { file: number; size: number },
  read: ReadFile,
  { contextLength, vocabulary }: { contextLength: number; vocabulary: number },
): Promise<Encoder> {
  const json = await parseTokenizerFile(await read(setup.file, 0, setup.size));
  const tokenizer = loadTokenizer(json, setup);
  const scoringTokenizer = setup.shared ? loadSharedTokenizer(json, setup) : tokenizer;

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
