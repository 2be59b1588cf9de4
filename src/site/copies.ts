/** What the page and the service worker agree on, since both use the browser's cache of the site's files. */
import { SITE_HEADERS } from './headers';

/** Marks a request that the page makes only to store a file for later. */
export const AHEAD_HEADER = 'x-ebbline-ahead';

/** The service worker's status for a file that a deployment has removed or replaced. */
export const GONE = 410;

/** The service worker broadcasts this when a tab needs a file that it cannot get. */
export interface Miss {
  path: string;
  cause: 'replaced' | 'offline';
}

export const MISS_SENTENCES: Record<Miss['cause'], string> = {
  replaced: 'Ebbline has been updated since this tab was opened. Reload the page to go on. Finished work is kept.',
  offline: 'This needs a part of Ebbline that is not kept for offline use. Reload the page when you are online.',
};

/** Caches, locks and channels belong to the whole origin, which other projects may share. */
export const siteName = (root: string): string => `ebbline ${root}`;

/** The host's headers are dropped, because they describe the compressed file and may forbid storing it. */
export function answerWith(content: Blob, status = 200, more: Record<string, string> = {}): Response {
  const headers = { ...SITE_HEADERS, 'Content-Type': content.type, 'Content-Length': String(content.size), ...more };
  return new Response(content, { status, headers });
}
