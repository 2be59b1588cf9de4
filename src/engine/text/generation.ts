/** The text side of greedy generation, by lm-evaluation-harness's rules: the prompt, when to stop, and what is kept. */
import { InputError } from '../../common/errors';
import type { DraftedRequest } from '../../requests/engine';
import { longestReply, type Response } from '../../requests/requests';
import { mayOpenThought, thoughtIn, type Thought } from '../../requests/thoughts';
import { withLeading } from './encoding';
import type { Tokenizer } from '../../models/tokenizer/tokenizer';

export type GenerationRequest = Extract<DraftedRequest, { kind: 'generation' }>;

export interface Prompt {
  /** Never empty. */
  tokens: number[];
  /** The number of tokens that were cut from its start, to leave room for the answer. */
  truncated: number;
}

export function encodePrompt(tokenizer: Tokenizer, request: GenerationRequest, contextLength: number): Prompt {
  const [{ context }, maxTokens] = [request, longestReply(request)];
  const room = contextLength - maxTokens;
  if (room < 1) {
    throw new InputError(
      `an answer of up to ${maxTokens} tokens leaves no room for its prompt in the model's context of ` +
        `${contextLength}. Lower ${request.thoughtTokens ? '"thoughtTokens" or ' : ''}the task's "maxTokens".`,
    );
  }
  const tokens = withLeading(tokenizer, context);
  const truncated = Math.max(0, tokens.length - room);
  return { tokens: tokens.length > 0 ? tokens.slice(truncated) : [tokenizer.prefix], truncated };
}

/** The tokens that a request's draft was most likely generated as. A response has lost its marks and its stop string. */
export function encodeDraft(tokenizer: Tokenizer, { draft, context, image, stops }: GenerationRequest): number[] {
  if (!draft) return [];
  // A reply about an image was trimmed. Some tokenizers put the space back by themselves.
  const addsSpace = (): boolean => tokenizer.decode([...tokenizer.encode('a'), ...tokenizer.encode('a')]) !== 'aa';
  const space = image !== undefined && /\S$/.test(context) && !addsSpace() ? ' ' : '';
  const text = draft.thought ? `${draft.thought}\n\n${draft.text}` : space + draft.text;
  const stop = draft.isCut ? '' : (stops[0] ?? '');
  // The token that ends an answer is never fed.
  return tokenizer.encode(text + stop).slice(0, stop ? -1 : undefined);
}

function stopsOf({ eosToken = '' }: Tokenizer, { stops }: GenerationRequest): string[] {
  return [...stops, eosToken].filter((stop) => stop !== '');
}

/** What has been generated, parted into the thought and the answer. */
interface Reply {
  thought?: Thought;
  /** The answer's tokens. There are none while a thought is open. */
  tokens: readonly number[];
  /** The start of the answer, if the token that closes the thought holds it too. */
  opening: string;
}

function replyOf(tokenizer: Tokenizer, request: GenerationRequest, generated: readonly number[]): Reply {
  // The marks of a thought may be special tokens.
  const thoughtAt = (end: number): Thought | undefined =>
    thoughtIn(tokenizer.decode(generated.slice(0, end)), request.context);
  const whole = request.thoughtTokens === undefined ? undefined : thoughtAt(generated.length);
  if (whole?.rest === undefined) return { thought: whole, tokens: whole ? [] : generated, opening: '' };
  let [open, closed] = [0, generated.length];
  while (closed - open > 1) {
    const middle = (open + closed) >> 1;
    if (thoughtAt(middle)?.rest === undefined) open = middle;
    else closed = middle;
  }
  return { thought: whole, tokens: generated.slice(closed), opening: thoughtAt(closed)!.rest! };
}

/** The white space after a thought belongs to its mark, so it is no stop string. */
function answerText(tokenizer: Tokenizer, { thought, tokens, opening }: Reply, skipSpecial: boolean): string {
  const text = opening + tokenizer.decode(tokens, { skipSpecial });
  return thought ? text.trimStart() : text;
}

/** Special tokens are decoded too, since a stop string may be one. */
function hasStopped(tokenizer: Tokenizer, request: GenerationRequest, reply: Reply, last: number): boolean {
  if (tokenizer.eosIds.includes(last)) return true;
  if (reply.thought && reply.thought.rest === undefined) return tokenizer.decode([last]) === tokenizer.eosToken;
  const text = answerText(tokenizer, reply, false);
  return stopsOf(tokenizer, request).some((stop) => text.includes(stop));
}

/** Called after each token. */
export function isFinished(tokenizer: Tokenizer, request: GenerationRequest, generated: readonly number[]): boolean {
  const { maxTokens, thoughtTokens } = request;
  const reply = replyOf(tokenizer, request, generated);
  const last = generated.at(-1)!;
  const isOpen = reply.thought !== undefined && reply.thought.rest === undefined;
  // A mark may take several tokens, or follow a line break that is also a stop string.
  const isUndecided = thoughtTokens !== undefined && !reply.thought && mayOpenThought(tokenizer.decode(generated));
  if (isUndecided && generated.length < maxTokens && !tokenizer.eosIds.includes(last)) return false;
  const isAtLimit = isOpen ? generated.length >= thoughtTokens! : reply.tokens.length >= maxTokens;
  return isAtLimit || generated.length >= longestReply(request) || hasStopped(tokenizer, request, reply, last);
}

/** `generated` ends with the token that finished it. */
export function generationResponse(
  tokenizer: Tokenizer,
  request: GenerationRequest,
  { truncated }: Pick<Prompt, 'truncated'>,
  generated: readonly number[],
): Response {
  const reply = replyOf(tokenizer, request, generated);
  const { thought } = reply;
  const whole = answerText(tokenizer, reply, true);
  const text = stopsOf(tokenizer, request).reduce((kept, stop) => kept.split(stop, 1)[0]!, whole);
  const isCut = !hasStopped(tokenizer, request, reply, generated.at(-1)!);
  const lacksRoom = request.thoughtTokens === undefined && thoughtIn(tokenizer.decode(generated), '');
  // The vision benchmarks' scorers expect what lmms-eval gives them, which is trimmed.
  return {
    kind: 'generation',
    text: request.image === undefined ? text : text.trim(),
    ...(request.reportsCut && isCut && { isCut }),
    ...(thought?.text && { thought: thought.text }),
    ...(thought && thought.rest === undefined && isCut && { isThoughtCut: true }),
    ...(lacksRoom && { opensThought: true }),
    ...(truncated > 0 && { truncated }),
  };
}
