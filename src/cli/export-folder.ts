/** The folder of `--export`. It lists the files that Ebbline wrote there, and no other file is ever replaced. */
import { createHash } from 'node:crypto';
import { access, constants, mkdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { isInput } from '../data/disk-file-node';
import { InputError, messageOf } from '../common/errors';
import { replaceFiles } from '../store/disk-node';

type Content = string | Uint8Array;

/** In the format of sha256sum. */
const MANIFEST = '.ebbline-export';

const hashOf = (content: Content): string => createHash('sha256').update(content).digest('hex');
const hashAt = (path: string): Promise<string | undefined> => readFile(path).then(hashOf, () => undefined);

const manifestOf = (folder: string): Promise<string> => readFile(join(folder, MANIFEST), 'utf8').catch(() => '');

/** The files of the last export that nobody has changed since. */
async function ownFiles(folder: string): Promise<string[]> {
  const manifest = await manifestOf(folder);
  const own: string[] = [];
  for (const [, hash, name] of manifest.matchAll(/^(\w{64}) {2}([^\\/\n]+)$/gm)) {
    if ((await hashAt(join(folder, name!))) === hash) own.push(name!);
  }
  return own;
}

export const holdsExport = async (folder: string): Promise<boolean> => (await ownFiles(folder)).length > 0;

/**
 * Makes the folder, and refuses it where one of `files` would replace the user's. A content may be unknown yet.
 * Returns the files there that are Ebbline's own.
 */
export async function checkExportFolder(
  folder: string,
  files: ReadonlyMap<string, Content | undefined>,
): Promise<string[]> {
  try {
    await mkdir(folder, { recursive: true });
    await access(folder, constants.W_OK);
  } catch (error) {
    const cause = (await stat(folder).catch(() => undefined))?.isFile() ? 'it is a file' : messageOf(error);
    throw new InputError(`${folder}: the files cannot be written here (${cause}). Give --export another folder.`);
  }
  const own = await ownFiles(folder);
  for (const [name, content] of files) {
    const path = join(folder, name);
    if (await isInput(path)) {
      throw new InputError(`${path}: this file was read, and would be replaced. Give --export another folder.`);
    }
    const hash = own.includes(name) ? undefined : await hashAt(path);
    if (hash === undefined || (content !== undefined && hash === hashOf(content))) continue;
    throw new InputError(
      `${path}: Ebbline did not write this file as it is now, and would replace it. Move it, or give --export another folder.`,
    );
  }
  return own;
}

export async function writeExportFolder(folder: string, files: ReadonlyMap<string, Content>): Promise<void> {
  const own = await checkExportFolder(folder, files);
  // A figure of an earlier result would pass for one of this result.
  const outdated = own.filter((name) => !files.has(name));
  const manifest = Array.from(files, ([name, content]) => `${hashOf(content)}  ${name}\n`).join('');
  try {
    // Until all are replaced it lists both exports, so that a kill leaves no file that passes for the user's.
    const both = [MANIFEST, (await manifestOf(folder)) + manifest] as const;
    await replaceFiles([both, ...files].map(([name, content]) => [join(folder, name), content]));
    for (const name of outdated) await rm(join(folder, name), { force: true });
    await replaceFiles([[join(folder, MANIFEST), manifest]]);
  } catch (error) {
    throw new InputError(
      `${folder}: the files cannot be written here (${messageOf(error)}). Free some space, or give --export another folder.`,
    );
  }
}
