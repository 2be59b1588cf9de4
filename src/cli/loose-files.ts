/** The files that a path on the command line stands for. */
import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { diskFile } from '../data/disk-node';
import type { SourceFile } from '../data/files';
import { checkFormat, isLeftover, isTextTable, isWorkbook } from '../data/tables/formats';
import { InputError } from '../common/errors';
import { TIME } from '../imports/logs/harness-runs';
import { stemOf } from '../study/naming';

async function filesAt(paths: readonly string[]): Promise<SourceFile[]> {
  return (await Promise.all(paths.map((path) => diskFile(path, path)))).filter((file) => file !== undefined);
}

/** Workbooks are among them, so that they get their message. */
export async function tablesIn(folder: string): Promise<SourceFile[]> {
  // Numbers may save a workbook as a folder.
  if (isWorkbook(folder)) checkFormat(folder);
  const names = await readdir(folder, { recursive: true }).catch(() => {
    throw new InputError(`${folder}: there is no such file or folder. Check the path.`);
  });
  return filesAt(
    names
      .filter((name) => (isTextTable(name) || isWorkbook(name)) && !isLeftover(name))
      .sort()
      .map((name) => join(folder, name)),
  );
}

/** A results file brings the per-item logs that the harness wrote beside it, at the same time. */
export async function withItsSamples(file: SourceFile): Promise<SourceFile[]> {
  const time = /results/i.test(basename(file.label)) && TIME.exec(stemOf(file.label))?.[0].toLowerCase();
  const names = time
    ? (await readdir(dirname(file.label))).filter(
        (name) => name.toLowerCase().includes(time) && /samples_/i.test(name) && !isLeftover(name),
      )
    : [];
  return [file, ...(await filesAt(names.map((name) => join(dirname(file.label), name))))];
}
