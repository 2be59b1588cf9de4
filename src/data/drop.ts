/** What was dropped on the page. A browser tells only the paths inside a drop, so files are matched by name or content. */
import { folded } from '../spelling';
import { blobFile, type FileStamp, type Folder } from './files';
import { baseName, pathParts } from './references';

export interface DroppedFile {
  path: string;
  file: Blob;
}

export interface DroppedFolder extends Folder {
  path: string;
}

export const CHECKPOINT_SIGN = /^(adapter_)?config\.json$|\.(safetensors|gguf)$/;

export const directoryOf = (path: string): string => pathParts(path).slice(0, -1).join('/');

/** Each folder that looks like a checkpoint. Step numbers sort as numbers, and a folder comes after those in it. */
export function checkpointsIn(dropped: readonly DroppedFile[]): DroppedFolder[] {
  const signs = dropped.filter(({ path }) => CHECKPOINT_SIGN.test(baseName(path)));
  const byName = new Intl.Collator('en', { numeric: true }).compare;
  const depth = (path: string): number => pathParts(path).length;
  return [...new Set(signs.map(({ path }) => directoryOf(path)))]
    .sort((a, b) => byName(`${a}/\uffff`, `${b}/\uffff`))
    .map((directory) => {
      const path = directory || 'checkpoint';
      const nameOf = (entry: DroppedFile): string => pathParts(entry.path).slice(depth(directory)).join('/');
      const inside = [directory, pathParts(`${directory}/onnx`).join('/')];
      const members = dropped.filter((entry) => inside.includes(directoryOf(entry.path)));
      const files = new Map(members.map((entry) => [nameOf(entry), blobFile(`${path}/${nameOf(entry)}`, entry.file)]));
      return { path, label: path, names: [...files.keys()], file: async (name) => files.get(name) };
    });
}

/** Sizes are compared first, since hashing weights takes seconds. */
export async function hasContent(folder: Folder, stamps: readonly FileStamp[]): Promise<boolean> {
  const files = await Promise.all(stamps.map(({ name }) => folder.file(name)));
  if (stamps.length === 0 || stamps.some(({ size }, index) => files[index]?.size !== size)) return false;
  for (const [index, { sha256 }] of stamps.entries()) if ((await files[index]!.sha256()) !== sha256) return false;
  return true;
}

/** Higher is closer; 0 where neither path ends with the other. */
function closeness(reference: string, path: string): number {
  const [wanted, given] = [reference, path].map((text) => pathParts(text.normalize()).reverse()) as [
    string[],
    string[],
  ];
  const shared = Math.min(wanted.length, given.length);
  const agree = shared > 0 && wanted.slice(0, shared).every((part, index) => folded(part) === folded(given[index]!));
  const isSameCase = wanted.slice(0, shared).every((part, index) => part === given[index]);
  return agree ? 2 * shared + Number(isSameCase) + 1 / (1 + given.length) : 0;
}

function soleBest<T>(candidates: readonly T[], rate: (candidate: T) => number): T | undefined {
  const [first, second] = candidates.toSorted((a, b) => rate(b) - rate(a));
  return first !== undefined && rate(first) > (second === undefined ? 0 : rate(second)) ? first : undefined;
}

/** Pairs references with dropped paths where each is the other's only best match. A tie pairs nothing. */
export function matchByPath<T extends { path: string }>(
  references: readonly string[],
  dropped: readonly T[],
): Map<string, T> {
  const matches = new Map<string, T>();
  for (const reference of references) {
    const best = soleBest(dropped, ({ path }) => closeness(reference, path));
    if (best && soleBest(references, (other) => closeness(other, best.path)) === reference)
      matches.set(reference, best);
  }
  return matches;
}

export function isNamedBy(references: readonly string[], path: string): boolean {
  return references.some((reference) => closeness(reference, path) > 0);
}
