/** Where `--out` writes. It is checked before the run, so that a wrong path does not wait for its end. */
import type { Stats } from 'node:fs';
import { access, constants, realpath, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { isInput } from '../data/disk-file-node';
import { InputError, messageOf } from '../common/errors';
import type { Result } from '../result/result';
import { shareable } from '../result/shareable';
import { replaceFiles } from '../store/disk-node';

const found = (path: string): Promise<Stats | undefined> => stat(path).catch(() => undefined);

/** A pipe or a device must be written to, not replaced. */
const isStream = (existing?: Stats): boolean => existing !== undefined && !existing.isFile();

/** The study's files must be open by now. */
export async function checkOut(out: string): Promise<void> {
  const refuse = (cause: string): never => {
    throw new InputError(`${out}: the result cannot be written here (${cause}). Give --out another path.`);
  };
  const existing = await found(out);
  if (existing?.isDirectory()) refuse('it is a folder');
  if (await isInput(out)) refuse('it is the study, or a file that the study reads');
  await access(isStream(existing) ? out : dirname(out), constants.W_OK).catch((error: unknown) =>
    refuse(messageOf(error)),
  );
}

/** Whether writing there would replace something. */
export const holdsFile = async (out: string): Promise<boolean> => (await found(out))?.isFile() ?? false;

export async function writeResult(out: string, result: Result): Promise<void> {
  const text = JSON.stringify(shareable(result));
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
