/** The text side of greedy generation, by lm-evaluation-harness's rules: the prompt, when to stop, and what is kept. */
import { InputError } from '../../common/errors';
import type { Request, Response } from '../../requests/requests';
import { withLeading } from './encoding';
import type { Tokenizer } from '../../models/tokenizer/tokenizer';

export type GenerationRequest = Extract<Request, { kind: 'generation' }>;

export interface Prompt {
  /** Never empty. */
  tokens: number[];
  /** The number of tokens that were cut from its start, to leave room for the answer. */
  truncated: number;
}

export function encodePrompt(tokenizer: Tokenizer, request: GenerationRequest, contextLength: number): Prompt {
  const { context, maxTokens } = request;
  const room = contextLength - maxTokens;
  if (room < 1) {
    throw new InputError(
      `an answer of up to ${maxTokens} tokens leaves no room for its prompt in the model's context of ` +
        `${contextLength}. Lower the task's "maxTokens".`,
    );
  }
  const tokens = withLeading(tokenizer, context);
  const truncated = Math.max(0, tokens.length - room);
  return { tokens: tokens.length > 0 ? tokens.slice(truncated) : [tokenizer.prefix], truncated };
}

function stopsOf({ eosToken = '' }: Tokenizer, { stops }: GenerationRequest): string[] {
  return [...stops, eosToken].filter((stop) => stop !== '');
}

/** Special tokens are decoded too, since a stop string may be one. */
function hasStopped(tokenizer: Tokenizer, request: GenerationRequest, generated: readonly number[]): boolean {
  if (tokenizer.eosIds.includes(generated.at(-1)!)) return true;
  const text = tokenizer.decode(generated);
  return stopsOf(tokenizer, request).some((stop) => text.includes(stop));
}

/** Called after each token. */
export function isFinished(tokenizer: Tokenizer, request: GenerationRequest, generated: readonly number[]): boolean {
  return generated.length >= request.maxTokens || hasStopped(tokenizer, request, generated);
}

/** `generated` ends with the token that finished it. */
export function generationResponse(
  tokenizer: Tokenizer,
  request: GenerationRequest,
  { truncated }: Pick<Prompt, 'truncated'>,
  generated: readonly number[],
): Response {
  const whole = tokenizer.decode(generated, { skipSpecial: true });
  const text = stopsOf(tokenizer, request).reduce((kept, stop) => kept.split(stop, 1)[0]!, whole);
  // The vision benchmarks' scorers expect what lmms-eval gives them, which is trimmed.
  return {
    kind: 'generation',
    text: request.image === undefined ? text : text.trim(),
    ...(request.reportsCut && !hasStopped(tokenizer, request, generated) && { isCut: true }),
    ...(truncated > 0 && { truncated }),
  };
}
