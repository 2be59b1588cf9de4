/** What the page may keep for offline use, and free again. */
import { baseName } from '../data/references';
import { sum } from '../common/numbers';
import { fileList, isIn, missing, store, WISH, wishFor, type Watcher } from './build';
import { isControlled, ROOT } from './control';
import { openCopies, storedPaths } from './copies';
import { isWeights, partOf, type Part } from './files';
import { becomeOfflineCopy } from './update';

export interface OfflineItem {
  id: string;
  label: string;
  bytes: number;
}

const LABELS: Partial<Record<Part, string>> = {
  app: 'The page',
  gpu: 'The runtime for a GPU',
  exports: 'The runtime for ONNX exports',
};
const WHOLE_APP: Part[] = ['app', 'gpu', 'exports'];

export const isOfflinePossible = isControlled;

const ownerOf = (path: string): Part => (path.startsWith(WISH) ? (path.slice(WISH.length) as Part) : partOf(path));

export async function offlineItems(): Promise<OfflineItem[]> {
  if (!isOfflinePossible()) return [];
  const [copies, sizes] = [await openCopies(ROOT), new Map<Part, number>()];
  for (const path of await storedPaths(ROOT)) {
    const bytes = Number((await copies.match(ROOT + path))?.headers.get('content-length') ?? 0);
    if (bytes > 0) sizes.set(partOf(path), bytes + (sizes.get(partOf(path)) ?? 0));
  }
  return Array.from(sizes, ([id, bytes]) => ({
    id,
    label: LABELS[id] ?? `Files of the lesson ${baseName(id)}`,
    bytes,
  }));
}

export async function freeOfflineItem(id: string): Promise<void> {
  const copies = await openCopies(ROOT);
  const paths = (await storedPaths(ROOT)).filter((path) => ownerOf(path) === id);
  await Promise.all(paths.map((path) => copies.delete(ROOT + path)));
}

/** As they are stored. A host that compresses sends less. */
export async function bytesToKeep(parts: readonly Part[]): Promise<number> {
  const list = await fileList();
  return sum((await missing(isIn(parts))).map((path) => list[path]!));
}

export async function keepOffline(parts: readonly Part[], watcher?: Watcher): Promise<void> {
  await store(isIn(parts), watcher);
  await wishFor(parts);
  await becomeOfflineCopy();
}

export const bytesToKeepApp = (): Promise<number> => bytesToKeep(WHOLE_APP);

export const keepAppOffline = (): Promise<void> => keepOffline(WHOLE_APP);

/**
 * Stores at a run's start what it would load only later, when a new deployment may have removed it.
 * A run fetches all its weights at its start anyway.
 */
export async function holdForRun(parts: readonly Part[]): Promise<void> {
  await store((path) => isIn(parts)(path) && !isWeights(path));
  await wishFor(['app']);
}
