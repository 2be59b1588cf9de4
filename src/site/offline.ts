/**
 * This folder lets the page run from a static host, and offline. A tab that opens online always runs the newest build.
 * It then updates the offline copy, and deletes the files of older builds.
 */
import { once } from '../data/files';
import { inParallel } from '../data/parallel';
import { baseName } from '../data/references';
import { sum } from '../common/numbers';
import { isControlled, ROOT } from './control';
import { AHEAD_HEADER, answerWith, GONE, siteName } from './copies';
import { hashIn, isPinned, isWeights, LIST_MARK, partOf, stemOf, type FileList, type Part } from './files';

/** The path of this build's file list. It also tells one build from another. */
const LIST_PATH = document.querySelector<HTMLMetaElement>(`meta[name="${LIST_MARK}"]`)?.content ?? '';
/** An empty cache entry at this prefix plus a part's name tells later builds to keep that part too. */
const WISH = 'wished/';
const LOCK_PREFIX = `${siteName(ROOT)} `;
const QUIET_MS = 2000;

const WHOLE_APP: Part[] = ['app', 'gpu', 'exports'];
const LABELS: Partial<Record<Part, string>> = {
  app: 'The page',
  gpu: 'The runtime for a GPU',
  exports: 'The runtime for ONNX exports',
};

type PathFilter = (path: string) => boolean;
type Progress = { onBytes?(count: number): void; signal?: AbortSignal };

const openCache = (): Promise<Cache> => caches.open(siteName(ROOT));

async function storedPaths(): Promise<string[]> {
  return (await (await openCache()).keys()).map(({ url }) => url.slice(ROOT.length));
}

async function remove(isUnwanted: PathFilter): Promise<void> {
  const cache = await openCache();
  await Promise.all((await storedPaths()).filter(isUnwanted).map((path) => cache.delete(ROOT + path)));
}

/** The service worker stores a pinned file as it passes through. */
async function download(path: string, signal?: AbortSignal): Promise<Blob> {
  const response = await fetch(ROOT + path, { headers: { [AHEAD_HEADER]: '1' }, signal }).catch(() => {
    throw new Error('This site cannot be reached. Try again when you are online.');
  });
  if (response.status === GONE) throw new Error('This site has been updated. Reload the page, and try again.');
  if (!response.ok) throw new Error(`This site answered ${response.status}. Try again later.`);
  return response.blob();
}

export const fileList = once(async () => JSON.parse(await (await download(LIST_PATH)).text()) as FileList);

async function missing(isWanted: PathFilter): Promise<string[]> {
  const [list, stored] = [await fileList(), new Set(await storedPaths())];
  return Object.keys(list).filter((path) => isPinned(path) && !stored.has(path) && isWanted(path));
}

async function store(isWanted: PathFilter, { onBytes, signal }: Progress = {}): Promise<void> {
  await inParallel(await missing(isWanted), (path) => download(path, signal).then(({ size }) => onBytes?.(size)));
  if ((await missing(isWanted)).length > 0)
    throw new Error('The browser has no room for these files. Free some space, and try again.');
}

async function wishFor(parts: readonly Part[]): Promise<void> {
  for (const part of parts) await (await openCache()).put(ROOT + WISH + part, new Response());
}

/** The page is stored last, so an interrupted update leaves the older build whole. False if this build is outdated. */
async function becomeOfflineCopy(): Promise<boolean> {
  const stored = await storedPaths();
  const usedInLessons = new Set(stored.filter(hashIn).map(stemOf));
  await store(
    (path) => partOf(path) === 'app' || stored.includes(WISH + partOf(path)) || usedInLessons.has(stemOf(path)),
  );

  const [page, cache] = [await download(''), await openCache()];
  if (!(await page.text()).includes(LIST_PATH)) return false;
  for (const path of Object.keys(await fileList()).filter((path) => !isPinned(path)))
    await cache.put(ROOT + path, answerWith(await download(path)));
  await cache.put(ROOT, answerWith(page));
  return true;
}

function quiet(): Promise<void> {
  return new Promise((resolve) => {
    let timer = setTimeout(resolve, QUIET_MS);
    new PerformanceObserver(() => {
      clearTimeout(timer);
      timer = setTimeout(resolve, QUIET_MS);
    }).observe({ type: 'resource' });
  });
}

/** Keeps all that a run on WASM needs. It waits for `started` and a pause in the page's downloads, so it delays none. */
export async function settleIn(started: Promise<unknown>): Promise<void> {
  // This lock is held until the tab closes. It tells other tabs that this build's files are in use.
  void navigator.locks.request(LOCK_PREFIX + LIST_PATH, { mode: 'shared' }, () => new Promise(() => {}));
  await started.then(quiet);
  if (!(await becomeOfflineCopy())) return;
  const [list, { held = [] }] = [await fileList(), await navigator.locks.query()];
  if (held.some(({ name = '' }) => name.startsWith(LOCK_PREFIX) && name !== LOCK_PREFIX + LIST_PATH)) return;
  await remove((path) => isPinned(path) && path !== LIST_PATH && !(path in list));
}

export async function offlineItems(): Promise<{ id: Part; label: string; bytes: number }[]> {
  if (!isControlled()) return [];
  const [cache, sizes] = [await openCache(), new Map<Part, number>()];
  for (const path of await storedPaths()) {
    const bytes = Number((await cache.match(ROOT + path))?.headers.get('content-length') ?? 0);
    if (bytes > 0) sizes.set(partOf(path), bytes + (sizes.get(partOf(path)) ?? 0));
  }
  return Array.from(sizes, ([id, bytes]) => ({
    id,
    label: LABELS[id] ?? `Files of the lesson ${baseName(id)}`,
    bytes,
  }));
}

export function freeOfflineItem(id: string): Promise<void> {
  return remove((path) => (path.startsWith(WISH) ? path === WISH + id : partOf(path) === id));
}

/** These are the stored sizes. A host that compresses sends less. */
export async function bytesToKeep(parts = WHOLE_APP): Promise<number> {
  const list = await fileList();
  return sum((await missing((path) => parts.includes(partOf(path)))).map((path) => list[path]!));
}

export async function keepOffline(parts = WHOLE_APP, progress?: Progress): Promise<void> {
  await store((path) => parts.includes(partOf(path)), progress);
  await wishFor(parts);
  await becomeOfflineCopy();
}

/** Keeps the page and these folders under `lessons/`. Later builds keep whichever files of a lesson are stored. */
export async function keepFolders(folders: readonly string[]): Promise<void> {
  await store((path) => folders.some((folder) => path.startsWith(`lessons/${folder}/`)));
  await becomeOfflineCopy();
}

/** Nothing is kept unasked for a visitor who wants to save data. */
export const savesData = (): boolean =>
  (navigator as { connection?: { saveData: boolean } }).connection?.saveData === true;

/** Stores what a run will load later, since a new deployment might remove it. The run fetches its own weights at once. */
export async function holdForRun(parts: readonly Part[]): Promise<void> {
  await store((path) => parts.includes(partOf(path)) && !isWeights(path));
  await becomeOfflineCopy();
}
