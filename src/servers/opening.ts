/** Finds out whether a server's chat template opens a thought. A reply then has only the closing mark. */
import { missingMark, opensThought, thoughtIn } from '../requests/thoughts';
import type { Api } from './api';
import { unlessRefused } from './client';
import { PROBE_CHAT } from './signature';

/** What is known of the text that a reply follows. */
export interface Opening {
  /** It ends as the model's own prompt does. */
  prompt: string;
  /** The server takes a thought out of the reply, so a text with no closing mark is the answer. */
  isTakenOut?: boolean;
  /** The server does not show its prompt, and its test reply did not end. */
  isUnknown?: boolean;
}

/** The limits of the test reply, in tokens. Most models show what they do within the first. */
const LIMITS = [16, 2048];

export async function openingOf(api: Api, enableThinking: boolean): Promise<Opening | undefined> {
  const chat = { ...PROBE_CHAT, enableThinking };
  const prompt = ['vLLM', 'llama.cpp'].includes(api.software) ? await unlessRefused(api.render(chat)) : undefined;
  if (prompt !== undefined) {
    if (!opensThought(prompt)) return undefined;
    // A server that takes thoughts out of the reply shows no text for their first token.
    const { isCut, text } = await api.chat(chat, 1);
    return { prompt, isTakenOut: isCut && text === '' };
  }
  for (const limit of LIMITS) {
    const reply = await unlessRefused(api.chat(chat, limit));
    if (!reply) break;
    const mark = missingMark(reply.text);
    if (mark) return { prompt: mark };
    if (!reply.isCut || reply.reasoning || thoughtIn(reply.text, '')) return undefined;
  }
  return { prompt: '', isUnknown: true };
}
