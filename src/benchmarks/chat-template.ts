/** Renders a conversation as transformers' `apply_chat_template` does. */
import { Template } from '@huggingface/jinja';
import type { ChatTemplate } from '../requests/chat';

export type Render = (messages: readonly object[], tools?: readonly unknown[]) => string;

/** Friday, 26 July 2024 at midnight, by strftime's directives. Llama 3's templates fall back on that day too. */
const FIXED_DATE: Record<string, string> = {
  ...{ Y: '2024', y: '24', m: '07', b: 'Jul', B: 'July', d: '26', e: '26', a: 'Fri', A: 'Friday', F: '2024-07-26' },
  ...{ H: '00', I: '12', M: '00', S: '00', p: 'AM', T: '00:00:00', '%': '%' },
};

/** With today's date, a prompt and its stored response would differ from day to day. */
function formatFixedDate(format: string): string {
  return format.replace(/%(-?)(.)/g, (directive, unpadded: string, letter: string) => {
    const text = FIXED_DATE[letter] ?? directive;
    return unpadded ? text.replace(/^0/, '') : text;
  });
}

export function compileTemplate({ source, specialTokens }: ChatTemplate): Render {
  // The library refuses a variable that has the name of one of its own functions.
  const template = new Template(`{% set strftime_now = format_fixed_date %}\n${source}`);
  return (messages, tools) =>
    template.render({
      ...specialTokens,
      messages,
      tools: tools ?? null,
      documents: null,
      add_generation_prompt: true,
      format_fixed_date: formatFixedDate,
    });
}
