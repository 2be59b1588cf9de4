/**
 * Where `--out`, `--summary` and `--export` write. All are checked before the run, so that a wrong path shows at once. An export
 * folder lists the files that Ebbline wrote there, and no other file is ever replaced.
 */
import { createHash } from 'node:crypto';
import type { Stats } from 'node:fs';
import { access, constants, mkdir, readFile, realpath, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isInput } from '../data/disk-file-node';
import { InputError, messageOf } from '../common/errors';
import { TEXT_EXPORTS } from '../report/exports/files';
import type { Result } from '../result/result';
import { shareable } from '../result/shareable';
import { replaceFiles } from '../store/disk-node';

const found = (path: string): Promise<Stats | undefined> => stat(path).catch(() => undefined);

/** A pipe or a device must be written to, not replaced. */
const isStream = (existing?: Stats): boolean => existing !== undefined && !existing.isFile();

async function checkFile(out: string, noun: string, flag: string): Promise<void> {
  const refuse = (cause: string): never => {
    throw new InputError(`${out}: the ${noun} cannot be written here (${cause}). Give ${flag} another path.`);
  };
  const existing = await found(out);
  if (existing?.isDirectory()) refuse('it is a folder');
  if (await isInput(out)) refuse('it is the study, or a file that the study reads');
  await access(isStream(existing) ? out : dirname(out), constants.W_OK).catch((error: unknown) =>
    refuse(messageOf(error)),
  );
}

/** Call this after planning, when it is known which files the study reads. */
export async function checkTargets(
  targets: Partial<Record<'out' | 'result' | 'summary' | 'export', string>>,
): Promise<void> {
  if (targets.result) await checkFile(targets.result, 'result', '--result');
  if (targets.out) await checkFile(targets.out, 'result', '--out');
  if (targets.summary) await checkFile(targets.summary, 'summary', '--summary');
  if (targets.export) await checkExportFolder(targets.export, Object.keys(TEXT_EXPORTS));
}

/** Whether writing there would replace a file. */
export const holdsFile = async (out: string): Promise<boolean> => (await found(out))?.isFile() ?? false;

export async function writeResult(out: string, result: Result, flag = '--out'): Promise<void> {
  const text = JSON.stringify(shareable(result));
  try {
    if (isStream(await found(out))) await writeFile(out, text);
    else await replaceFiles([[await realpath(out).catch(() => out), text]]);
  } catch (error) {
    throw new InputError(
      `${out}: the result cannot be written here (${messageOf(error)}). Finished work is kept: ` +
        `free some space, or give ${flag} another path, and run again.`,
    );
  }
}

const SUMMARY_MARKS = ['<!-- ebbline -->', '<!-- /ebbline -->'] as const;

/** The file may be a model card, so the summary replaces only an earlier one, and is otherwise added at the end. */
export async function writeSummary(path: string, summary: string): Promise<void> {
  await checkFile(path, 'summary', '--summary');
  const [existing, [open, close]] = [await found(path), SUMMARY_MARKS];
  const own = Buffer.from(`${open}\n${summary}${close}`);
  try {
    if (isStream(existing)) return await writeFile(path, `${own}\n`);
    // The rest of the file stays byte for byte, whatever its encoding.
    const held = existing ? await readFile(path) : Buffer.alloc(0);
    const end = held.lastIndexOf(close);
    const start = end < 0 ? -1 : held.lastIndexOf(open, end);
    const parts =
      start < 0
        ? [held, Buffer.from(held.length > 0 ? '\n\n' : ''), own, Buffer.from('\n')]
        : [held.subarray(0, start), own, held.subarray(end + close.length)];
    await replaceFiles([[await realpath(path).catch(() => path), Buffer.concat(parts)]]);
  } catch (error) {
    throw new InputError(
      `${path}: the summary cannot be written here (${messageOf(error)}). Give --summary another path.`,
    );
  }
}

type Content = string | Uint8Array;

/** The list of an export's files, in the format of sha256sum. */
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
 * Makes the folder, and refuses it if one of `names` is a file of the user's. Before a run, the new `contents` are
 * not known yet. Returns the names of the files there that Ebbline wrote.
 */
export async function checkExportFolder(
  folder: string,
  names: Iterable<string>,
  contents?: ReadonlyMap<string, Content>,
): Promise<string[]> {
  try {
    await mkdir(folder, { recursive: true });
    await access(folder, constants.W_OK);
  } catch (error) {
    const cause = (await found(folder))?.isFile() ? 'it is a file' : messageOf(error);
    throw new InputError(`${folder}: the files cannot be written here (${cause}). Give --export another folder.`);
  }
  const own = await ownFiles(folder);
  for (const name of names) {
    const [path, content] = [join(folder, name), contents?.get(name)];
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
  const own = await checkExportFolder(folder, files.keys(), files);
  // A figure of an earlier result would pass for one of this result.
  const outdated = own.filter((name) => !files.has(name));
  const manifest = Array.from(files, ([name, content]) => `${hashOf(content)}  ${name}\n`).join('');
  try {
    // Until all files are replaced, the manifest lists both exports. So a kill leaves none that looks like the user's.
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
