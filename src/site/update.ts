/** A tab that opens online always runs the newest build. The offline copy then follows, and older files go. */
import { fileList, LIST_PATH, store, WISH } from './build';
import { ROOT } from './control';
import { answerWith, openCopies, siteName, storedPaths } from './copies';
import { FRONT, isPinned, isRuntime, partOf, stemOf } from './files';

const LOCK_PREFIX = `${siteName(ROOT)} `;

/** What the page loaded before it had a service worker. */
function loadedFirst(): string[] {
  const elements = document.querySelectorAll<HTMLScriptElement | HTMLLinkElement>('script[src], link[href]');
  return Array.from(elements, (element) => ('src' in element ? element.src : element.href).slice(ROOT.length));
}

/** The page is stored last, so an update that is cut leaves the older build whole. False if this is not the newest. */
export async function becomeOfflineCopy(): Promise<boolean> {
  const stored = await storedPaths(ROOT);
  const stems = new Set([...stored, ...loadedFirst()].filter((path) => !isRuntime(path)).map(stemOf));
  await store((path) => stems.has(stemOf(path)) || stored.includes(WISH + partOf(path)));

  const contentOf = async (path: string): Promise<Blob> => {
    const response = await fetch(ROOT + path);
    if (!response.ok) throw new Error(`This site answered ${response.status}. Try again later.`);
    return response.blob();
  };
  const [page, copies] = [await contentOf(FRONT), await openCopies(ROOT)];
  if (!(await page.text()).includes(LIST_PATH)) return false;
  for (const path of Object.keys(await fileList()).filter((path) => !isPinned(path)))
    await copies.put(ROOT + path, answerWith(await contentOf(path)));
  await copies.put(ROOT + FRONT, answerWith(page));
  return true;
}

async function dropOlderBuilds(): Promise<void> {
  const [list, stored, copies] = [await fileList(), await storedPaths(ROOT), await openCopies(ROOT)];
  const { held = [] } = await navigator.locks.query();
  if (held.some(({ name = '' }) => name.startsWith(LOCK_PREFIX) && name !== LOCK_PREFIX + LIST_PATH)) return;
  const older = stored.filter((path) => isPinned(path) && path !== LIST_PATH && !(path in list));
  await Promise.all(older.map((path) => copies.delete(ROOT + path)));
}

export async function settleIn(): Promise<void> {
  // Held until the tab closes. It tells the others that this build's files are in use.
  void navigator.locks.request(LOCK_PREFIX + LIST_PATH, { mode: 'shared' }, () => new Promise(() => {}));
  if (await becomeOfflineCopy()) await dropOlderBuilds();
}
