/** Puts an item's header, shots and question into a chat template, as transformers' `apply_chat_template` does. */
import { Template } from '@huggingface/jinja';
import { InputError, messageOf } from '../common/errors';
import { commonPrefixLength } from '../common/prefix';
import { withSystemAsUser, type ChatTemplate } from '../requests/chat';
import type { Request } from '../requests/requests';
import type { Example, Turn } from './benchmark';
import { conversationOf, isReply, scoredTurns, thinkingFor } from './chat-turns';
import type { Prompt } from './prompts';
import { pythonText } from './python-text';

/** What a template reads besides the messages, under the names that it knows. */
interface Variables {
  tools?: readonly unknown[];
  add_generation_prompt?: boolean;
  enable_thinking?: boolean;
}

type Render = (messages: readonly object[], variables?: Variables) => string;
type Message = Turn & { hasImage?: boolean };

/** Friday, 26 July 2024 at midnight, by strftime's directives. Llama 3's templates fall back on that day too. */
const FIXED_DATE: Record<string, string> = {
  ...{ Y: '2024', y: '24', m: '07', b: 'Jul', B: 'July', d: '26', e: '26', a: 'Fri', A: 'Friday', F: '2024-07-26' },
  ...{ H: '00', I: '12', M: '00', S: '00', p: 'AM', T: '00:00:00', '%': '%' },
};

/** Templates get a fixed date. With today's, a prompt would miss its cached response on the next day. */
function formatFixedDate(format: string): string {
  return format.replace(/%(-?)(.)/g, (directive, unpadded: string, letter: string) => {
    const text = FIXED_DATE[letter] ?? directive;
    return unpadded ? text.replace(/^0/, '') : text;
  });
}

export function compileTemplate({ source, specialTokens }: ChatTemplate): Render {
  // The library refuses a variable that has the name of one of its own functions.
  const template = new Template(`{% set strftime_now = format_fixed_date %}\n${source}`);
  // SmolLM3's template prints each tool as Python does, which the library cannot.
  const printsTools = source.includes('(tool | string)');
  return (messages, { tools, ...variables } = {}) =>
    template.render({
      ...specialTokens,
      messages,
      tools: (printsTools ? tools?.map(pythonText) : tools) ?? null,
      documents: null,
      add_generation_prompt: true,
      format_fixed_date: formatFixedDate,
      ...variables,
    });
}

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

/** Templates differ in the messages that they take. A marked text shows whether one comes through, and nothing else. */
function showsProbe(render: () => string): boolean {
  try {
    const text = render();
    return text.includes(PROBE) && !text.includes(DECOY);
  } catch {
    return false;
  }
}

/** A vision model's template wants a turn as a list of parts, and drops plain text. */
function inParts({ content, hasImage, ...rest }: Message): object {
  return { ...rest, content: [...(hasImage ? [{ type: 'image' }] : []), { type: 'text', text: content }] };
}

export function chatPrompter(
  template: ChatTemplate,
  isThinking = false,
): (example: Example, shots: readonly Example[]) => Prompt {
  const render = withinTemplate(() => compileTemplate(template));
  const [takesText, takesParts] = [PROBE, [{ type: 'text', text: PROBE, unread: DECOY }]].map((content) =>
    showsProbe(() => render([{ role: 'user', content }])),
  );

  const rendered = (messages: readonly Message[], variables?: Variables): string => {
    const isInParts = takesParts && (!takesText || messages.some(({ hasImage }) => hasImage));
    return render(isInParts ? messages.map(inParts) : messages, variables);
  };
  const takesSystem = showsProbe(() =>
    rendered([
      { role: 'system', content: PROBE },
      { role: 'user', content: 'Hello' },
    ]),
  );

  function converse(opening: readonly Message[], example: Example, isOwnSystem = false): Prompt {
    const { requests, image, tools } = example;
    const thinking = thinkingFor(example, isThinking);
    const textOf = (messages: readonly Message[], variables?: Variables): string =>
      rendered(isOwnSystem && !takesSystem ? withSystemAsUser(messages) : messages, {
        tools,
        ...(thinking !== undefined && { enable_thinking: thinking }),
        ...variables,
      });
    const upTo = (content: string): Message[] => [...opening, { role: 'user', content, hasImage: image !== undefined }];

    /** Each reply is what the template adds for it, so it includes the end of its turn. */
    function replyRequest(before: readonly Message[], replies: readonly Turn[]): Request {
      const context = textOf(before);
      const wholes = replies.map((reply) => textOf([...before, reply], { add_generation_prompt: false }));
      const cut = Math.min(...wholes.map((whole) => commonPrefixLength(context, whole)));
      const continuations = wholes.map((whole) => whole.slice(cut));
      return { kind: 'likelihood', context: context.slice(0, cut), continuations, isReply: true };
    }

    const [first] = requests;
    if (isReply(first)) {
      const scored = scoredTurns(upTo(first.context), first, example).map((pair) => replyRequest(...pair));
      return { isChat: true, preamble: '', requests: scored };
    }

    const questions = requests.filter((request) => 'context' in request);
    const texts = questions.map(({ context }) => textOf(upTo(context)));
    // The preamble is what all of the item's texts share before the question begins.
    const starts = texts.map((text, index) =>
      Math.min(commonPrefixLength(text, texts[0]!), text.lastIndexOf(questions[index]!.context.trim())),
    );
    const cut = Math.max(0, Math.min(...starts));
    return {
      isChat: true,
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
    const [{ header }, turns] = [example, conversationOf(example, shots)];
    if (header === undefined) return withinTemplate(() => converse(turns, example, turns[0]?.role === 'system'));
    try {
      return converse([{ role: 'system', content: header }, ...turns], example);
    } catch {
      return { ...withinTemplate(() => converse(turns, example)), lostHeader: true };
    }
  };
}
