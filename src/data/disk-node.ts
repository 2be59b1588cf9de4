/** Folders and files on disk, by the paths that a study gives. */
import { readdir, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { groupBy } from '../common/groups';
import { Memo } from '../common/memo';
import { folded, spellingAmong } from '../common/spelling';
import { diskFile } from './disk-file-node';
import { byName, oneFileOf, type Folder, type FolderTree, type SourceFile } from './files';
import { notInLessons } from './lessons';
import { isGguf, isGgufModel, joinPath, lessonPath } from './references';
import type { LocalFiles } from './sources';
import { isDataset, isDatasetDict, joinedFile, partsOf, splitsOf, whichSplit } from './tables/saved-dataset';

export { diskFile };

/** Listings are cached, since each image is looked for under several names in a folder of thousands. */
const listings = new Memo<Map<string, string[]>>(16);

/** Corrects a path's letter case and accents, so that a study from macOS or Windows finds its files on Linux too. */
export async function asOnDisk(path: string): Promise<string> {
  if (path === dirname(path) || (await stat(path).catch(() => undefined))) return path;
  const [folder, name] = [await asOnDisk(dirname(path)), basename(path)];
  const listing = await stat(folder)
    .then(({ mtimeMs }) => listings.get([folder, mtimeMs], async () => groupBy(await readdir(folder), folded)))
    .catch(() => undefined);
  return join(folder, spellingAmong(name, listing?.get(folded(name)) ?? []) ?? name);
}

async function ggufOnDisk(path: string, label: string): Promise<Folder | undefined> {
  if (!(await stat(path).catch(() => undefined))) return undefined;
  const whole: Folder = { label, names: [], file: () => diskFile(path, label), beside: async () => undefined };
  return oneFileOf(whole, basename(path), label);
}

export async function diskFolder(path: string, label: string): Promise<Folder | undefined> {
  const names = await readdir(path).catch(() => undefined);
  if (!names) return isGguf(path) ? ggufOnDisk(path, label) : undefined;
  return {
    label,
    names,
    file: (name) => diskFile(join(path, name), `${label}/${name}`),
    beside: (name) => diskFolder(join(path, '..', name), joinPath(`${label}/..`, name)),
  };
}

/** Lists a folder and those in it, `depth` levels down. Links are followed, and `isSkipped` folders are not entered. */
export async function diskTree(
  path: string,
  depth: number,
  isSkipped: (name: string) => boolean,
): Promise<FolderTree | undefined> {
  const folder = await diskFolder(path, path);
  if (!folder) return undefined;
  const entries = depth > 0 && !folder.isOneFile ? await readdir(path, { withFileTypes: true }) : [];
  const names = entries
    .filter((entry) => (!entry.isFile() || isGgufModel(entry.name)) && !isSkipped(entry.name))
    .map(({ name }) => name);
  const children = await Promise.all(
    names.sort(byName).map((name) => diskTree(`${path}/${name}`, depth - 1, isSkipped)),
  );
  return { name: basename(path), folder, children: children.filter((child) => child !== undefined) };
}

/** A file, or the data set that save_to_disk wrote to a folder. */
export async function diskData(path: string, reference: string): Promise<SourceFile | undefined> {
  const file = await diskFile(path, reference);
  const folder = file ? undefined : await diskFolder(path, reference.replace(/[\\/]+$/, ''));
  if (folder && isDataset(folder)) return joinedFile(folder.label, await partsOf(folder));
  if (!folder || !isDatasetDict(folder)) return file;
  const splits = await splitsOf(folder);
  if (splits.length !== 1) throw whichSplit(folder.label, splits);
  return diskData(join(path, splits[0]!), `${folder.label}/${splits[0]}`);
}

function filesAt(pathOf: (reference: string) => string): Omit<LocalFiles, 'absent'> {
  return {
    folder: async (reference) => diskFolder(await asOnDisk(pathOf(reference)), reference.replace(/[\\/]+$/, '')),
    file: async (reference) => diskData(await asOnDisk(pathOf(reference)), reference),
  };
}

export function lessonsOnDisk(root: string): LocalFiles {
  return { ...filesAt((reference) => join(root, lessonPath(reference)!)), absent: notInLessons };
}

export function diskFiles(root: string): LocalFiles {
  const pathOf = (reference: string): string =>
    resolve(root, reference.replaceAll('\\', '/').replace(/^~(?=\/)/, homedir()));
  return {
    ...filesAt(pathOf),
    absent: (reference, kind) =>
      `there is no ${isGguf(reference) ? 'file' : kind} at ${pathOf(reference)}. Paths are relative to the study file` +
      (kind === 'folder' ? ', and a Hub id is written owner/name.' : '.'),
  };
}
