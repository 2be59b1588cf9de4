/** The files that a path on the command line stands for. */
import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { diskFile } from '../data/disk-node';
import type { SourceFile } from '../data/files';
import { InputError } from '../errors';
import { TIME } from '../interchange/imports/harness-runs';
import { TEXT_TABLE } from '../run/outputs/folder';
import { stemOf } from '../study/naming';

async function filesAt(paths: readonly string[]): Promise<SourceFile[]> {
  return (await Promise.all(paths.map((path) => diskFile(path, path)))).filter((file) => file !== undefined);
}

export async function tablesIn(folder: string): Promise<SourceFile[]> {
  const names = await readdir(folder, { recursive: true }).catch(() => {
    throw new InputError(`${folder}: there is no such file or folder. Check the path.`);
  });
  return filesAt(
    names
      .filter((name) => TEXT_TABLE.test(name))
      .sort()
      .map((name) => join(folder, name)),
  );
}

/** A results file brings the per-item logs that the harness wrote beside it, at the same time. */
export async function withItsSamples(file: SourceFile): Promise<SourceFile[]> {
  const time = /results/.test(basename(file.label)) && TIME.exec(stemOf(file.label))?.[0];
  const names = time
    ? (await readdir(dirname(file.label))).filter((name) => name.includes(time) && name.includes('samples_'))
    : [];
  return [file, ...(await filesAt(names.map((name) => join(dirname(file.label), name))))];
}
