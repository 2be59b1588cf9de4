/** Files on disk, named relative to the study file. */
import { readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { diskFile } from './disk-file-node';
import { byName, type Folder, type FolderTree } from './files';
import { notInLessons } from './lessons';
import { joinPath, lessonPath } from './references';
import type { LocalFiles } from './sources';
import { asOnDisk } from './spelling-node';

export { diskFile };

async function diskFolder(path: string, label: string): Promise<Folder | undefined> {
  const names = await readdir(path).catch(() => undefined);
  return (
    names && {
      label,
      names,
      file: (name) => diskFile(join(path, name), `${label}/${name}`),
      beside: (name) => diskFolder(join(path, '..', name), joinPath(`${label}/..`, name)),
    }
  );
}

/** A folder and those in it, `depth` levels down. Links are followed, and `isSkipped` folders are not entered. */
export async function diskTree(
  path: string,
  depth: number,
  isSkipped: (name: string) => boolean,
): Promise<FolderTree | undefined> {
  const folder = await diskFolder(path, path);
  if (!folder) return undefined;
  const entries = depth > 0 ? await readdir(path, { withFileTypes: true }) : [];
  const names = entries.filter((entry) => !entry.isFile() && !isSkipped(entry.name)).map(({ name }) => name);
  const children = await Promise.all(
    names.sort(byName).map((name) => diskTree(`${path}/${name}`, depth - 1, isSkipped)),
  );
  return { name: basename(path), folder, children: children.filter((child) => child !== undefined) };
}

function filesAt(pathOf: (reference: string) => string): Omit<LocalFiles, 'absent'> {
  return {
    folder: async (reference) => diskFolder(await asOnDisk(pathOf(reference)), reference.replace(/[\\/]+$/, '')),
    file: async (reference) => diskFile(await asOnDisk(pathOf(reference)), reference),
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
      `there is no ${kind} at ${pathOf(reference)}. Paths are relative to the study file` +
      (kind === 'folder' ? ', and a Hub id is written owner/name.' : '.'),
  };
}
