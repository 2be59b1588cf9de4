/**
 * A server's names and listings say nothing sure about its weights. So a model is known by what it computes: the
 * log-probabilities of the likeliest tokens after a few fixed prompts. They depend on every layer, and on the template.
 */
import type { Chat } from '../requests/requests';
import type { Api, Completion } from './api';

const LIKELIEST = 5;
/** In nats. Other people's requests change how a server rounds, which moves a log-probability by less than this. */
const ROUNDING_NOISE = 0.25;

const TEXT = 'Am Ufer stand ein alter Turm, and by 1907 its keeper had';
const QUESTION = { role: 'user', content: 'Name a river.' };
const EARLIER = [
  { role: 'system', content: 'Be brief.' },
  { role: 'user', content: 'Hi.' },
  { role: 'assistant', content: 'Hello.' },
];
/** A PNG of 64 by 64 pixels, in four coloured squares. */
const IMAGE =
  'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAEAAAABAAgMAAADXB5lNAAAADFBMVEX//wAAgAD/AAAAAP+DNhTCAAAAIElEQVR42mNcxQABoVCaiQENjAqMZAFGhtH0MSqAWwAA/CcB0/maEGYAAAAASUVORK5CYII=';

export const PROBE_CHAT: Chat = { messages: [QUESTION], enableThinking: false };

/** A prompt that comes from the server's own cache is rounded differently. */
const uncached = (): object => ({ cache_prompt: false, cache_salt: crypto.randomUUID() });
const inChat = (): object => ({ logprobs: true, top_logprobs: LIKELIEST, ...uncached() });

export const PROBES = {
  plain: (api: Api) => api.complete(TEXT, 1, { logprobs: LIKELIEST, ...uncached() }),
  chat: (api: Api) => api.chat(PROBE_CHAT, 1, undefined, inChat()),
  system: (api: Api) => api.chat({ ...PROBE_CHAT, messages: [...EARLIER, QUESTION] }, 1, undefined, inChat()),
  image: (api: Api) => api.chat(PROBE_CHAT, 1, IMAGE, inChat()),
} satisfies Record<string, (api: Api) => Promise<Completion>>;

export type ProbeName = keyof typeof PROBES;

/** The likeliest comes first. It is empty if the server gives no log-probabilities. */
export function signatureOf({ logProbs }: Completion): number[] {
  const listed = logProbs?.content?.[0]?.top_logprobs.flatMap(({ logprob }) => logprob ?? []);
  return (listed ?? Object.values(logProbs?.top_logprobs?.[0] ?? {})).sort((a, b) => b - a);
}

/** Whether two signatures differ by no more than a busy server's rounding. Unlikely tokens are rounded more coarsely. */
export function isNear(first: readonly number[], second: readonly number[]): boolean {
  const isClose = (value: number, place: number): boolean =>
    Math.abs(value - (second[place] ?? value)) <= ROUNDING_NOISE * Math.max(1, -value / 4);
  return first.every(isClose);
}
