/** `--out` */
import type { Stats } from 'node:fs';
import { access, constants, realpath, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { InputError, messageOf } from '../errors';
import type { Result } from '../run/result';
import { replaceFiles } from '../store/disk-node';

const found = (path: string): Promise<Stats | undefined> => stat(path).catch(() => undefined);

/** A pipe or a device must be written to, not replaced. */
const isStream = (existing?: Stats): boolean => existing !== undefined && !existing.isFile();

/** So that a wrong path does not wait for the end of the run. */
export async function checkWritable(out: string, study: string): Promise<void> {
  const refuse = (cause: string): never => {
    throw new InputError(`${out}: the result cannot be written here (${cause}). Give --out another path.`);
  };
  const [existing, studyFile] = await Promise.all([out, study].map(found));
  if (existing?.isDirectory()) refuse('it is a folder');
  if (existing && existing.ino === studyFile?.ino && existing.dev === studyFile.dev) refuse('it is the study');
  await access(isStream(existing) ? out : dirname(out), constants.W_OK).catch((error: unknown) =>
    refuse(messageOf(error)),
  );
}

export async function writeResult(out: string, result: Result): Promise<void> {
  const text = JSON.stringify(result);
  try {
    if (isStream(await found(out))) await writeFile(out, text);
    else await replaceFiles([[await realpath(out).catch(() => out), text]]);
  } catch (error) {
    throw new InputError(
      `${out}: the result cannot be written here (${messageOf(error)}). Finished work is kept: ` +
        'free some space, or give --out another path, and run again.',
    );
  }
}
