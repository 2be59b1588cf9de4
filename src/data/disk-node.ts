/** Files on disk, named relative to the study file. */
import { readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { diskFile } from './disk-file-node';
import { notInLessons } from './lessons';
import { lessonPath } from './references';
import type { LocalFiles } from './sources';
import { asOnDisk } from './spelling-node';

export { diskFile };

function filesAt(pathOf: (reference: string) => string): Omit<LocalFiles, 'absent'> {
  return {
    async folder(reference) {
      const path = await asOnDisk(pathOf(reference));
      const names = await readdir(path).catch(() => undefined);
      const label = reference.replace(/[\\/]+$/, '');
      return names && { label, names, file: (name) => diskFile(join(path, name), `${label}/${name}`) };
    },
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
