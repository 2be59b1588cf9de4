/** What was dropped on the page. A browser tells only the paths inside a drop, so files are matched by name or content. */
import { groupBy } from '../common/groups';
import { folded } from '../common/spelling';
import { blobFile, byName, oneFileOf, type FileStamp, type Folder, type FolderTree, type SourceFile } from './files';
import { isGgufModel, pathParts } from './references';

export interface DroppedFile {
  path: string;
  file: Blob;
  /** It is the joined shards of the saved data set at `path`. */
  isDataset?: boolean;
}

export interface DroppedFolder extends Folder {
  path: string;
}

type Tree = FolderTree<DroppedFolder>;

/** Files that are dropped without a folder count as lying in one with this path. */
export const LOOSE_FILES = 'checkpoint';

const CHECKPOINT_SIGN = /^(adapter_)?config\.json$|\.safetensors$|^(pytorch|adapter)_model.*\.bin$/;

export const directoryOf = (path: string): string => pathParts(path).slice(0, -1).join('/');

export const sourceOf = ({ path, file }: DroppedFile): SourceFile => blobFile(pathParts(path).join('/'), file);

/** What a study calls a dropped path. */
export const referenceFor = (path: string): string => `./${pathParts(path).join('/')}`;

/** How many leading names two paths have in common. */
export function sharedDepth(a: string, b: string): number {
  const [first, second] = [pathParts(a), pathParts(b)];
  const parting = first.findIndex((part, index) => part !== second[index]);
  return parting < 0 ? first.length : parting;
}

/** The path that leads from a dropped folder to another path of the drop. */
export function relativePath(folder: string, path: string): string {
  const depth = sharedDepth(folder, path);
  return ['.', ...pathParts(folder).slice(depth).fill('..'), ...pathParts(path).slice(depth)].join('/');
}

/** The drop itself is the root. A browser does not tell of a folder that holds no file. */
export function treeOf(dropped: readonly DroppedFile[]): Tree {
  function grow(parts: string[], members: readonly DroppedFile[], parent?: () => Tree): Tree {
    const path = parts.join('/') || LOOSE_FILES;
    const nameOf = (entry: DroppedFile): string => pathParts(entry.path).slice(parts.length).join('/');
    const own = members.filter((entry) => /^(onnx\/)?[^/]+$/.test(nameOf(entry)));
    const files = new Map(own.map((entry) => [nameOf(entry), blobFile(`${path}/${nameOf(entry)}`, entry.file)]));
    const deeper = members.filter((entry) => nameOf(entry).includes('/'));
    const inner = [...groupBy(deeper, (entry) => nameOf(entry).split('/')[0]!)]
      .sort(([a], [b]) => byName(a, b))
      .map(([name, inside]) => grow([...parts, name], inside, () => tree));
    const folder: DroppedFolder = {
      path,
      label: path,
      names: [...files.keys(), ...inner.map(({ name }) => name)],
      file: async (name) => files.get(name),
      beside: async (name) =>
        (name === '.' ? parent?.() : parent?.().children.find((other) => other.name === name))?.folder,
    };
    const ggufs = [...files.keys()].filter(isGgufModel).map((name): Tree => {
      const own = [...parts, name].join('/');
      const whole = { ...folder, path: own, file: async () => ({ ...files.get(name)!, label: own }) };
      return { name, folder: oneFileOf(whole, name, own), children: [] };
    });
    const children = [...inner, ...ggufs].sort((a, b) => byName(a.name, b.name));
    const tree: Tree = { name: parts.at(-1) ?? '', folder, children };
    return tree;
  }
  return grow([], dropped);
}

/** A folder comes after those in it. */
export const foldersOf = ({ folder, children }: Tree): DroppedFolder[] => [...children.flatMap(foldersOf), folder];

export const isCheckpoint = ({ names, isOneFile = false }: Folder): boolean =>
  isOneFile || names.some((name) => CHECKPOINT_SIGN.test(name));

export const checkpointsIn = (dropped: readonly DroppedFile[]): DroppedFolder[] =>
  foldersOf(treeOf(dropped)).filter(isCheckpoint);

/** Sizes are compared first, since hashing weights takes seconds. */
export async function hasContent(folder: Folder, stamps: readonly FileStamp[]): Promise<boolean> {
  const files = await Promise.all(stamps.map(({ name }) => folder.file(name)));
  if (stamps.length === 0 || stamps.some(({ size }, index) => files[index]?.size !== size)) return false;
  for (const [index, { sha256 }] of stamps.entries()) if ((await files[index]!.sha256()) !== sha256) return false;
  return true;
}

/** Rates how well a dropped path matches a reference. It is 0 if neither ends with the other. */
export function closeness(reference: string, path: string): number {
  const wanted = pathParts(reference.normalize()).reverse();
  const given = pathParts(path.normalize()).reverse();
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
