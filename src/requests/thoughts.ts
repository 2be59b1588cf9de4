/** A thinking model writes a thought between two marks before it answers. Only what follows the thought is scored. */

/** Those of Qwen3, SmolLM3, DeepSeek-R1 and most others, then Gemma 4's, then Mistral's. */
const MARKS = [
  { open: '<think>', close: '</think>' },
  { open: '<|channel>thought', close: '<channel|>' },
  { open: '[THINK]', close: '[/THINK]' },
];

export interface Thought {
  text: string;
  /** All that follows its closing mark. It is absent while the thought is open. */
  rest?: string;
}

const openedBy = (prompt: string): (typeof MARKS)[number] | undefined =>
  MARKS.find(({ open }) => prompt.trimEnd().endsWith(open));

/** The thought that a reply begins with. Its opening mark may be the end of the prompt. */
export function thoughtIn(reply: string, prompt: string): Thought | undefined {
  const start = reply.trimStart();
  const marks = MARKS.find(({ open }) => start.startsWith(open)) ?? openedBy(prompt);
  if (!marks) return undefined;
  const inner = start.startsWith(marks.open) ? start.slice(marks.open.length) : start;
  const end = inner.indexOf(marks.close);
  if (end < 0) return { text: inner.trim() };
  return { text: inner.slice(0, end).trim(), rest: inner.slice(end + marks.close.length) };
}

/** The opening mark of a thought that a reply closes and never opened. */
export const missingMark = (reply: string): string | undefined =>
  MARKS.find(({ open, close }) => reply.includes(close) && !reply.includes(open))?.open;

/** Whether so short a reply may yet turn out to be an opening mark. */
export const mayOpenThought = (reply: string): boolean => MARKS.some(({ open }) => open.startsWith(reply.trimStart()));

export const opensThought = (prompt: string): boolean => openedBy(prompt) !== undefined;

/** Whether a reply to this prompt needs room for a thought. `template` is the source of the one that made the prompt. */
export function mayThink(prompt: string, template: string, isEnabled: boolean): boolean {
  if (opensThought(prompt)) return true;
  if (MARKS.some(({ close }) => prompt.trimEnd().endsWith(close))) return false;
  // A template that knows of thoughts and has no switch for them belongs to a model that decides for itself.
  return isEnabled || (!template.includes('enable_thinking') && MARKS.some(({ close }) => template.includes(close)));
}
