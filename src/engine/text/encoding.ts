/** Turns likelihood and document requests into token sequences, by lm-evaluation-harness's rules. */
import { InputError } from '../../common/errors';
import { commonPrefixLength } from '../../common/prefix';
import type { Request } from '../../requests/requests';
import type { Sequence } from '../packing';
import type { Tokenizer } from '../../models/tokenizer/tokenizer';

type LikelihoodRequest = Extract<Request, { kind: 'likelihood' }>;
type DocumentRequest = Extract<Request, { kind: 'document' }>;
export type ScoringRequest = LikelihoodRequest | DocumentRequest;

interface EncodedText {
  text: string;
  /** Together, their scored tokens are the text's tokens. */
  sequences: Sequence[];
}

export interface EncodedRequest {
  texts: EncodedText[];
  truncated: number;
}

const excerpt = (text: string): string => JSON.stringify(text.length > 40 ? `${text.slice(0, 40)}…` : text);

/** Adds the BOS token if the tokenizer does so by default, unless the text already starts with it. */
export function withLeading(tokenizer: Tokenizer, text: string): number[] {
  const tokens = tokenizer.encode(text);
  return tokens[0] === tokenizer.prefix ? tokens : [...tokenizer.leading, ...tokens];
}

function afterPrefix(tokenizer: Tokenizer, text: string): number[] {
  const tokens = tokenizer.encode(text);
  return tokens[0] === tokenizer.prefix && tokens.length > 1 ? tokens : [tokenizer.prefix, ...tokens];
}

function pairSequence(tokenizer: Tokenizer, context: readonly number[], joined: string): Sequence {
  const tokens = withLeading(tokenizer, joined);
  // If one token spans the end of the context and the start of the continuation, scoring starts with that token.
  const firstScored = commonPrefixLength(context, tokens);
  return firstScored > 0 ? { tokens, firstScored } : { tokens: afterPrefix(tokenizer, joined), firstScored: 1 };
}

/** Every token is predicted once. A last window that is short reaches back for more context. */
export function rollingWindows(tokens: readonly number[], window: number): Sequence[] {
  const windows: Sequence[] = [];
  for (let next = 1; next < tokens.length; next += window) {
    const end = Math.min(tokens.length, next + window);
    const start = Math.max(0, end - window - 1);
    windows.push({ tokens: tokens.slice(start, end), firstScored: next - start });
  }
  return windows;
}

function encodeLikelihood(tokenizer: Tokenizer, request: LikelihoodRequest, limit: number): EncodedRequest {
  const { context, isReply, addsEos } = request;
  const continuations = request.continuations.map((text) => text + ((addsEos && tokenizer.eosToken) || ''));
  // White space at the end of the context belongs to a choice's first word.
  const stem = isReply ? context : context.trimEnd();
  const stemTokens = stem === '' ? [] : withLeading(tokenizer, stem);
  let truncated = 0;
  const texts = continuations.map((text): EncodedText => {
    const { tokens, firstScored } = pairSequence(tokenizer, stemTokens, context + text);
    const cut = Math.max(0, tokens.length - (limit + 1));
    if (cut >= firstScored) {
      throw new InputError(
        `the ${isReply ? 'reply' : 'choice'} ${excerpt(text)} is longer than the model's context of ${limit} tokens. Shorten it.`,
      );
    }
    truncated = Math.max(truncated, cut);
    return { text, sequences: [{ tokens: tokens.slice(cut), firstScored: firstScored - cut }] };
  });
  return { texts, truncated };
}

function encodeDocument(tokenizer: Tokenizer, { text, window }: DocumentRequest): EncodedRequest {
  return { texts: [{ text, sequences: rollingWindows(afterPrefix(tokenizer, text), window) }], truncated: 0 };
}

export function encodeRequest(tokenizer: Tokenizer, request: ScoringRequest, limit: number): EncodedRequest {
  const encoded =
    request.kind === 'document' ? encodeDocument(tokenizer, request) : encodeLikelihood(tokenizer, request, limit);
  const empty = encoded.texts.find(({ sequences: [first] }) => !first || first.firstScored >= first.tokens.length);
  if (empty) throw new InputError(`the tokenizer makes no token of ${excerpt(empty.text)}. Mend or remove that row.`);
  return encoded;
}

export function scoredTokens({ sequences }: EncodedText): number[] {
  return sequences.flatMap(({ tokens, firstScored }) => tokens.slice(firstScored));
}
