/** A checkpoint's Jinja chat template, with the special tokens that it may name. */
export interface ChatTemplate {
  source: string;
  /** Such as `bos_token`. */
  specialTokens: Record<string, string>;
}

/** How a stage is asked in a chat: in its own template, or in messages that its server puts into one. */
export type ChatForm = ChatTemplate | 'messages';

/** A row's own system message is a part of its question, so where a template has no place for it, the user says it. */
export function withSystemAsUser<T extends { content: string }>([system, first, ...rest]: readonly T[]): T[] {
  return [{ ...first!, content: `${system!.content}\n\n${first!.content}` }, ...rest];
}
