/** An item as a conversation. A local stage has it put into its chat template, and a server gets the messages. */
import type { Chat, Request } from '../requests/requests';
import type { Example, Turn } from './benchmark';
import type { Prompt } from './prompts';

type Likelihood = Extract<Request, { kind: 'likelihood' }>;

export const isReply = (request: Request | undefined): request is Likelihood & { isReply: true } =>
  request?.kind === 'likelihood' && request.isReply === true;

/** The turns before the question. As in the harness, each shot is a turn of the user and one of the assistant. */
export function conversationOf({ turns: earlier = [] }: Example, shots: readonly Example[]): Turn[] {
  const system = earlier[0]?.role === 'system' ? [earlier[0]] : [];
  const solvedTurns = shots.flatMap(({ solved, turns = [] }): Turn[] => [
    ...turns.filter(({ role }) => role !== 'system'),
    { role: 'user', content: solved.prompt },
    { role: 'assistant', content: solved.answer },
  ]);
  return [...system, ...solvedTurns, ...earlier.slice(system.length)];
}

/** The replies to score, each after the turns that lead up to it. `asked` ends with the question. */
export function scoredTurns(
  asked: readonly Turn[],
  { continuations }: Likelihood,
  { trained, solved }: Example,
): [before: Turn[], replies: Turn[]][] {
  const all = [...asked, ...(trained ?? [])];
  if (trained)
    return all.flatMap((turn, at) => (at > 0 && turn.role === 'assistant' ? [[all.slice(0, at), [turn]]] : []));
  return [[all, continuations.map((text) => ({ role: 'assistant', content: text.slice(solved.gap.length) }))]];
}

/** The template's `enable_thinking`. A choice follows no thought, and a given reply is rendered as a trainer does it. */
export function thinkingFor({ requests: [first] }: Example, isThinking: boolean): boolean | undefined {
  return isReply(first) ? undefined : isThinking && first?.kind === 'generation';
}

export function messagePrompter(isThinking = false): (example: Example, shots: readonly Example[]) => Prompt {
  return (example, shots) => {
    const { header, tools, requests } = example;
    const opening = [
      ...(header === undefined ? [] : [{ role: 'system', content: header }]),
      ...conversationOf(example, shots),
    ];
    const inChat = (messages: readonly Turn[], replies?: readonly Turn[]): { context: string; chat: Chat } => ({
      context: `${messages.map(({ role, content }) => `${role}: ${content}\n`).join('')}assistant: `,
      chat: {
        messages: messages.map((turn) => ({ ...turn })),
        tools,
        enableThinking: thinkingFor(example, isThinking),
        replies: replies?.map((turn) => ({ ...turn })),
      },
    });
    const asMessages = (request: Request): Request[] => {
      if (!('context' in request)) return [];
      const asked = [...opening, { role: 'user', content: request.context }];
      if (request.kind === 'generation') return [{ ...request, ...inChat(asked) }];
      // The template ends where the answer begins, so no space leads up to it.
      if (!isReply(request))
        return [{ ...request, ...inChat(asked), continuations: request.continuations.map((text) => text.slice(1)) }];
      return scoredTurns(asked, request, example).map(([before, replies]) => ({
        kind: 'likelihood',
        ...inChat(before, replies),
        continuations: replies.map(({ content }) => content),
        isReply: true,
      }));
    };
    return { isChat: true, preamble: '', requests: requests.flatMap(asMessages) };
  };
}
