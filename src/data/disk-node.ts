/** Files on disk, named relative to the study file. */
import { createHash } from 'node:crypto';
import { once as nextEvent } from 'node:events';
import { readdir, readFile, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { Worker } from 'node:worker_threads';
import { InputError, messageOf } from '../errors';
import { readRange } from '../store/disk-node';
import { CHUNK_BYTES, once, type SourceFile } from './files';
import { notInLessons } from './lessons';
import { lessonPath } from './references';
import type { LocalFiles } from './sources';

/** A page's server opens the same weights for every plan, and hashing them takes seconds. */
const digests = new Map<string, () => Promise<string>>();

/** Starting a thread takes about as long as hashing so much. */
const LARGE_FILE_BYTES = 50e6;

const HASHING_SCRIPT = `
  const { parentPort, workerData } = require('node:worker_threads');
  const hash = require('node:crypto').createHash('sha256');
  require('node:fs')
    .createReadStream(workerData, { highWaterMark: ${CHUNK_BYTES} })
    .on('data', (chunk) => hash.update(chunk))
    .on('end', () => parentPort.postMessage(hash.digest('hex')));`;

async function digest(path: string): Promise<string> {
  return createHash('sha256')
    .update(await readFile(path))
    .digest('hex');
}

/** A model's passes hold this thread, and a later stage is hashed meanwhile. */
async function digestInThread(path: string): Promise<string> {
  const [hex] = await nextEvent(new Worker(HASHING_SCRIPT, { eval: true, execArgv: [], workerData: path }), 'message');
  return hex as string;
}

export async function diskFile(path: string, label: string): Promise<SourceFile | undefined> {
  const opened = await stat(path).catch(() => undefined);
  if (!opened?.isFile()) return undefined;

  /** Responses are stored under the file's hash, so they must never come from other bytes. */
  async function unchanged<T>(reading: Promise<T>): Promise<T> {
    const value = await reading.catch((error: unknown) => {
      throw new InputError(`${label}: it cannot be read (${messageOf(error)}). Check the file and its permissions.`);
    });
    const now = await stat(path).catch(() => undefined);
    if (now?.mtimeMs === opened!.mtimeMs && now.size === opened!.size) return value;
    throw new InputError(`${label}: the file changed while it was in use. Run again once it is written.`);
  }

  const version = [resolve(path), opened.ino, opened.size, opened.mtimeMs, opened.ctimeMs].join();
  if (!digests.has(version))
    digests.set(
      version,
      once(() => unchanged(opened.size < LARGE_FILE_BYTES ? digest(path) : digestInThread(path))),
    );
  return {
    label,
    size: opened.size,
    read: (start, end) => unchanged(readRange(path, start, end)),
    sha256: digests.get(version)!,
  };
}

function filesAt(pathOf: (reference: string) => string): Omit<LocalFiles, 'absent'> {
  return {
    async folder(reference) {
      const path = pathOf(reference);
      const names = await readdir(path).catch(() => undefined);
      const label = reference.replace(/[\\/]+$/, '');
      return names && { label, names, file: (name) => diskFile(join(path, name), `${label}/${name}`) };
    },
    file: (reference) => diskFile(pathOf(reference), reference),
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
