/** A stage's `endpoint` is the base address of an OpenAI-compatible server. */
import type { Study } from './study';

/** The one spelling of an endpoint, by which keys and consent are looked up. Undefined if the text is no endpoint. */
export function endpointOf(text: string): string | undefined {
  if (!/^https?:\/\/[^\s@?#\\]+$/i.test(text.trim()) || !URL.canParse(text)) return undefined;
  const { origin, pathname } = new URL(text);
  return origin + (pathname.replace(/\/+$/, '').replace(/(\/chat)?\/completions$/, '') || '/v1');
}

/** It never repeats what was typed, which may hold a key. */
export const ENDPOINT_FORM = 'an address such as http://127.0.0.1:8000/v1, with no password, key or "?" in it';

export const isOnThisMachine = (endpoint: string): boolean =>
  /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(endpoint).hostname);

/** Every server that the study names, once. */
export const endpointsOf = ({ stages }: Pick<Study, 'stages'>): string[] => [
  ...new Set(stages.flatMap(({ endpoint }) => endpointOf(endpoint ?? '') ?? [])),
];

/** If so, the study's precision applies to no stage. */
export const isAllServed = ({ stages }: Pick<Study, 'stages'>): boolean =>
  stages.some(({ endpoint }) => endpoint) && stages.every(({ endpoint, outputs }) => endpoint || outputs);

export const hostOf = (endpoint: string): string => new URL(endpoint).host;
