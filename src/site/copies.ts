/** The browser's copies of the site's files. The page and the service worker share them. */
import { SITE_HEADERS } from './headers';

/** On a request by which the page stores a file ahead of its use. */
export const AHEAD_HEADER = 'x-ebbline-ahead';

/** The service worker's status for a file that a deployment has removed or replaced. */
export const GONE = 410;

/** The service worker tells the tabs of a file that was needed and is not to be had. */
export interface Miss {
  path: string;
  cause: 'replaced' | 'offline';
}

/** Caches, locks and channels belong to the whole origin, which other projects may share. */
export const siteName = (root: string): string => `ebbline ${root}`;

export const openCopies = (root: string): Promise<Cache> => caches.open(siteName(root));

/** Free of the host's headers, which tell of a compression that is undone and may forbid storing it. */
export function answerWith(content: Blob, status = 200, more: Record<string, string> = {}): Response {
  const headers = { ...SITE_HEADERS, 'Content-Type': content.type, 'Content-Length': String(content.size), ...more };
  return new Response(content, { status, headers });
}

export async function storedPaths(root: string): Promise<string[]> {
  return (await (await openCopies(root)).keys()).map(({ url }) => url.slice(root.length));
}
