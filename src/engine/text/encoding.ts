/** Requests to token sequences, by lm-evaluation-harness's rules. docs/metrics.md lists where they depart from it. */
import { InputError } from '../../common/errors';
import { commonPrefixLength } from '../../common/prefix';
import type { Request } from '../../requests/requests';
import type { Sequence } from '../packing';
import type { Tokenizer } from '../../models/tokenizer/tokenizer';

export type ScoringRequest = Extract<Request, { kind: 'likelihood' | 'document' }>;

export interface EncodedText {
  text: string;
  /** Their scored tokens, joined, are the text's. */
  sequences: Sequence[];
}

export interface EncodedRequest {
  texts: EncodedText[];
  truncated: number;
}

const excerpt = (text: string): string => JSON.stringify(text.length > 40 ? `${text.slice(0, 40)}…` : text);

/** A text that spells out its BOS gets no second one. */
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
  // Where a token spans the join, the context's last token is not the joined text's, and scoring starts with it.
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

function encodeLikelihood(
  tokenizer: Tokenizer,
  context: string,
  continuations: string[],
  limit: number,
): EncodedRequest {
  // White space at the end of the context belongs to the continuation's first word.
  const stem = context.trimEnd();
  const stemTokens = stem === '' ? [] : withLeading(tokenizer, stem);
  let truncated = 0;
  const texts = continuations.map((text): EncodedText => {
    const { tokens, firstScored } = pairSequence(tokenizer, stemTokens, context + text);
    const cut = Math.max(0, tokens.length - (limit + 1));
    if (cut >= firstScored) {
      throw new InputError(
        `the choice ${excerpt(text)} is longer than the model's context of ${limit} tokens. Shorten it.`,
      );
    }
    truncated = Math.max(truncated, cut);
    return { text, sequences: [{ tokens: tokens.slice(cut), firstScored: firstScored - cut }] };
  });
  return { texts, truncated };
}

export function encodeRequest(tokenizer: Tokenizer, request: ScoringRequest, contextLength: number): EncodedRequest {
  const encoded =
    request.kind === 'likelihood'
      ? encodeLikelihood(tokenizer, request.context, request.continuations, contextLength)
      : {
          texts: [
            { text: request.text, sequences: rollingWindows(afterPrefix(tokenizer, request.text), request.window) },
          ],
          truncated: 0,
        };
  const empty = encoded.texts.find(({ sequences: [first] }) => !first || first.firstScored >= first.tokens.length);
  if (empty) throw new InputError(`the tokenizer makes no token of ${excerpt(empty.text)}. Mend or remove that row.`);
  return encoded;
}

export function scoredTokens({ sequences }: EncodedText): number[] {
  return sequences.flatMap(({ tokens, firstScored }) => tokens.slice(firstScored));
}
