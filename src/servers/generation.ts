/** A greedy reply from a server, cut by the same rules as a local one. */
import type { GenerationRequest } from '../engine/text/generation';
import { longestReply, type Response } from '../requests/requests';
import { mayOpenThought, opensThought, thoughtIn, type Thought } from '../requests/thoughts';
import type { Api, Completion } from './api';
import type { Opening } from './opening';
import type { SpecialTokens } from './special-tokens';

/** `image` is a data URL. */
export async function replyOf(
  api: Api,
  specials: SpecialTokens,
  request: GenerationRequest,
  opening?: Opening,
  image?: string,
): Promise<Response> {
  const { prompt = '', isTakenOut } = opening ?? {};
  const { chat, context, stops, maxTokens, thoughtTokens } = request;
  // A stop string must not end a thought, so the server gets them only where there can be none.
  const more = { ...specials.fields, ...(thoughtTokens === undefined && stops.length > 0 && { stop: stops }) };
  const ask = (tokens: number): Promise<Completion> =>
    chat ? api.chat(chat, tokens, image, more) : api.complete(context, tokens, more);

  function thoughtOf({ text, reasoning }: Completion): Thought | undefined {
    if (reasoning) return { text: reasoning.trim(), rest: text === '' ? undefined : text };
    const thought = thoughtIn(text, prompt);
    return isTakenOut && thought?.rest === undefined ? { text: '', rest: text } : thought;
  }

  async function respond(whole: string, isCut: boolean, thought?: string): Promise<Response> {
    const stopped = stops.reduce((kept, one) => kept.split(one, 1)[0]!, whole);
    const text = await specials.removeFrom(stopped);
    return {
      kind: 'generation',
      text: image === undefined ? text : text.trim(),
      ...(request.reportsCut && isCut && stopped === whole && { isCut }),
      ...(thought && { thought }),
      ...(thoughtTokens === undefined && thoughtIn(whole, '') && { opensThought: true }),
    };
  }

  // A model that does not think must not get the thought's tokens for its answer, so it is first asked without them.
  const isOpened = thoughtTokens !== undefined && opensThought(prompt);
  const first = await ask(isOpened ? longestReply(request) : maxTokens);
  if (thoughtTokens === undefined) return respond(first.reasoning || first.text, first.isCut);
  const needsMore = !isOpened && first.isCut && (thoughtOf(first) || mayOpenThought(first.text));
  const reply = needsMore ? await ask(longestReply(request)) : first;
  const thought = thoughtOf(reply);
  if (!thought) return respond(first.text, first.isCut);

  // A server counts the tokens of both together, so they are shared out by length.
  const { text, rest = '' } = thought;
  const spent = ((reply.tokens ?? longestReply(request)) * text.length) / (text.length + rest.length);
  if (reply.isCut && (rest.trim() === '' || spent > thoughtTokens))
    return { kind: 'generation', text: '', thought: text, isThoughtCut: true };
  return respond(rest.trimStart(), reply.isCut, text);
}
