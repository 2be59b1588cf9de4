/** An item's header, shots and question as one text: joined plainly, or as a conversation in a chat template. */
import { InputError, messageOf } from '../common/errors';
import { commonPrefixLength } from '../common/prefix';
import type { ChatTemplate } from '../requests/chat';
import type { Request } from '../requests/requests';
import type { Example, Item, Turn } from './benchmark';
import { compileTemplate } from './chat-template';

export interface Prompt {
  /** What goes before each request's context. Items share it, so a result holds it once. */
  preamble: string;
  requests: Request[];
  /** The chat template refused a system message. */
  lostHeader?: boolean;
}

export type Prompter = (example: Example, shots: readonly Example[]) => Prompt;

type Message = Turn & { hasImage?: boolean };

export const plainPrompt: Prompter = ({ header = '', requests }, shots) => ({
  preamble: header + shots.map(({ solved }) => `${solved.prompt}${solved.gap}${solved.answer}\n\n`).join(''),
  requests,
});

function withinTemplate<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new InputError(
      `the chat template fails (${messageOf(error)}). Mend the checkpoint's template, or set "chat" to false.`,
    );
  }
}

const [PROBE, DECOY] = ['ebbline-probe', 'ebbline-decoy'];

/** A vision model's template wants a turn as a list of parts and drops plain text. Another prints such a list whole. */
function showsProbe(render: () => string): boolean {
  try {
    const text = render();
    return text.includes(PROBE) && !text.includes(DECOY);
  } catch {
    return false;
  }
}

function inParts({ content, hasImage, ...rest }: Message): object {
  return { ...rest, content: [...(hasImage ? [{ type: 'image' }] : []), { type: 'text', text: content }] };
}

/** A row's own system message is a part of its question, so where a template has no place for it, the user says it. */
function withSystemAsUser([system, first, ...rest]: readonly Message[]): Message[] {
  return [{ ...first!, content: `${system!.content}\n\n${first!.content}` }, ...rest];
}

/** As the harness's `apply_chat_template`: the header is the system's message, and each shot is two turns. */
export function chatPrompter(template: ChatTemplate): Prompter {
  const render = withinTemplate(() => compileTemplate(template));
  const [takesText, takesParts] = [PROBE, [{ type: 'text', text: PROBE, unread: DECOY }]].map((content) =>
    showsProbe(() => render([{ role: 'user', content }])),
  );

  const rendered = (messages: readonly Message[], tools?: unknown[]): string => {
    const isInParts = takesParts && (!takesText || messages.some(({ hasImage }) => hasImage));
    return render(isInParts ? messages.map(inParts) : messages, tools);
  };
  const takesSystem = showsProbe(() =>
    rendered([
      { role: 'system', content: PROBE },
      { role: 'user', content: 'Hello' },
    ]),
  );

  function converse(opening: readonly Message[], { requests, image, tools }: Example, isOwnSystem = false): Prompt {
    const questions = requests.filter((request) => 'context' in request);
    const texts = questions.map(({ context }) => {
      const messages: Message[] = [...opening, { role: 'user', content: context, hasImage: image !== undefined }];
      return rendered(isOwnSystem && !takesSystem ? withSystemAsUser(messages) : messages, tools);
    });
    const starts = texts.map((text, index) =>
      Math.min(commonPrefixLength(text, texts[0]!), text.lastIndexOf(questions[index]!.context.trim())),
    );
    const cut = Math.max(0, Math.min(...starts));
    return {
      preamble: texts[0]!.slice(0, cut),
      requests: questions.map((request, index) => {
        const context = texts[index]!.slice(cut);
        if (request.kind === 'generation') return { ...request, context };
        // The template ends where the answer begins, so no space leads up to it.
        return { ...request, context, continuations: request.continuations.map((text) => text.slice(1)) };
      }),
    };
  }

  return (example, shots) => {
    const { header, turns: earlier = [] } = example;
    const system = earlier[0]?.role === 'system' ? [earlier[0]] : [];
    const solvedTurns = shots.flatMap(({ solved, turns = [] }): Message[] => [
      ...turns.filter(({ role }) => role !== 'system'),
      { role: 'user', content: solved.prompt },
      { role: 'assistant', content: solved.answer },
    ]);
    const turns = [...system, ...solvedTurns, ...earlier.slice(system.length)];
    if (header === undefined) return withinTemplate(() => converse(turns, example, system.length > 0));
    try {
      return converse([{ role: 'system', content: header }, ...turns], example);
    } catch {
      return { ...withinTemplate(() => converse(turns, example)), lostHeader: true };
    }
  };
}

/** The item's requests as the model gets them. */
export function fullRequests(item: Pick<Item, 'preamble' | 'requests'>, preambles: readonly string[]): Request[] {
  return item.requests.map((request) =>
    'context' in request ? { ...request, context: preambles[item.preamble] + request.context } : request,
  );
}
