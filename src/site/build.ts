/** The build that this tab runs, and the storing of its files. */
import { once } from '../data/files';
import { inParallel } from '../data/parallel';
import { ROOT } from './control';
import { AHEAD_HEADER, GONE, openCopies, storedPaths } from './copies';
import { isPinned, LIST_MARK, partOf, type FileList, type Part } from './files';

/** It also tells one build from another. */
export const LIST_PATH = document.querySelector<HTMLMetaElement>(`meta[name="${LIST_MARK}"]`)?.content ?? '';

/** An empty entry under this path, and the part's name, asks every later build to keep that part too. */
export const WISH = 'wished/';

/** The service worker stores what it is asked for. */
async function fetchAhead(path: string, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(ROOT + path, { headers: { [AHEAD_HEADER]: '1' }, signal }).catch(() => {
    throw new Error('This site cannot be reached. Try again when you are online.');
  });
  if (response.status === GONE) throw new Error('This site has been updated. Reload the page, and try again.');
  if (!response.ok) throw new Error(`This site answered ${response.status}. Try again later.`);
  return response;
}

export const fileList = once(async () => (await (await fetchAhead(LIST_PATH)).json()) as FileList);

/** Those of the build's pinned files that are wanted and not stored. */
export async function missing(isWanted: (path: string) => boolean): Promise<string[]> {
  const [list, stored] = [await fileList(), new Set(await storedPaths(ROOT))];
  return Object.keys(list).filter((path) => isPinned(path) && !stored.has(path) && isWanted(path));
}

export const isIn = (parts: readonly Part[]) => (path: string) => parts.includes(partOf(path));

export interface Watcher {
  onBytes?(count: number): void;
  signal?: AbortSignal;
}

export async function store(isWanted: (path: string) => boolean, { onBytes, signal }: Watcher = {}): Promise<void> {
  await inParallel(await missing(isWanted), async (path) => {
    const { size } = await (await fetchAhead(path, signal)).blob();
    onBytes?.(size);
  });
  if ((await missing(isWanted)).length > 0)
    throw new Error('The browser has no room for these files. Free some space, and try again.');
}

export async function wishFor(parts: readonly Part[]): Promise<void> {
  const copies = await openCopies(ROOT);
  for (const part of parts) await copies.put(ROOT + WISH + part, new Response());
}
