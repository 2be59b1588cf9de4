/** Writes a saved model. It replaces nothing, and its files take their place only once all of them are on disk. */
import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { access, constants, lstat, mkdir, open, readdir, rename, rm, statfs } from 'node:fs/promises';
import { constants as system } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { InputError, messageOf } from '../common/errors';
import { quotedList, size } from '../common/words';
import { CHUNK_BYTES, type Folder, type SourceFile } from '../data/files';
import { totalBytes, withCard } from '../saving/files';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

const exists = (path: string): Promise<boolean> => lstat(path).then(Boolean, () => false);

const nearestExisting = async (path: string): Promise<string> =>
  (await exists(path)) || path === dirname(path) ? path : nearestExisting(dirname(path));

/** Refuses a path unless it is free, or an empty folder. `own` is a name in it that does not count. */
export async function checkOutFolder(path: string, own?: string): Promise<void> {
  const refuse = (cause: string): never => {
    throw new InputError(`${path}: ${cause}. Give --out a new or empty folder.`);
  };
  const nearest = await nearestExisting(resolve(path));
  const isThere = nearest === resolve(path);
  const listed = await readdir(nearest).catch((error: NodeJS.ErrnoException) =>
    refuse(error.code === 'ENOTDIR' ? `${isThere ? 'it' : nearest} is a file` : `it cannot be read (${error.message})`),
  );
  const names = isThere ? listed.filter((name) => name !== own) : [];
  if (names.length > 0) refuse(`it holds ${quotedList(names, 2)}, and Ebbline never writes over your files`);
  await access(nearest, constants.W_OK).catch((error: unknown) => refuse(`it cannot be written (${messageOf(error)})`));
}

const unwritten = (path: string, cause: string): InputError =>
  new InputError(
    `${path}: the files cannot be written here (${cause}). Free some space, or give --out another folder.`,
  );

async function copyFile(file: SourceFile, path: string, onBytes: (count: number) => void): Promise<void> {
  await file.remote?.download();
  const handle = await open(path, 'wx');
  try {
    for (let start = 0; start < file.size; start += CHUNK_BYTES) {
      const bytes = await file.read(start, Math.min(file.size, start + CHUNK_BYTES));
      await handle.appendFile(bytes);
      onBytes(bytes.length);
    }
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Ctrl+C removes what was written, and ends the process. */
export async function writeFolder(
  path: string,
  folder: Folder,
  card: string,
  onShare?: (share: number) => void,
): Promise<void> {
  await checkOutFolder(path);
  const files = await withCard(folder, card);
  const total = totalBytes(files);

  // A folder that exists may be a mounted disk or the working directory, so it is filled and not replaced.
  const [target, ending] = [resolve(path), `.${randomUUID().slice(0, 8)}.partial`];
  const isThere = await exists(target);
  const partial = isThere ? join(target, ending) : target + ending;
  const moved: string[] = [];
  const removeAll = (): void => [partial, ...moved].forEach((own) => rmSync(own, { recursive: true, force: true }));
  function onSignal(signal: (typeof SIGNALS)[number]): void {
    removeAll();
    process.stderr.write(`\nStopped. Nothing was written to ${path}.\n`);
    process.exit(128 + system.signals[signal]);
  }

  for (const signal of SIGNALS) process.on(signal, onSignal);
  try {
    const disk = await statfs(await nearestExisting(target)).catch(() => undefined);
    // Some network disks give no size at all.
    const free = disk?.blocks ? disk.bavail * disk.bsize : Infinity;
    if (free < total) throw unwritten(path, `they take ${size(total)}, and the disk has ${size(free)} free`);
    await mkdir(partial, { recursive: true });
    let written = 0;
    for (const [name, file] of files) {
      await copyFile(file, join(partial, name), (count) => onShare?.((written += count) / total));
    }
    await checkOutFolder(path, ending);
    if (!isThere) return await rename(partial, target);
    for (const name of files.keys()) {
      moved.push(join(target, name));
      await rename(join(partial, name), join(target, name));
    }
    await rm(partial, { recursive: true });
  } catch (error) {
    removeAll();
    throw error instanceof Error && 'syscall' in error ? unwritten(path, error.message) : error;
  } finally {
    for (const signal of SIGNALS) process.off(signal, onSignal);
  }
}
