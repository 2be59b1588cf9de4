/**
 * A file that a trainer may overwrite or delete at any moment. Responses are stored under its hash, so they must never
 * come from other bytes. Modification times cannot promise that, so each block's checksum must also stay the same.
 */
import { createHash } from 'node:crypto';
import { once as nextEvent } from 'node:events';
import { realpath, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { Worker } from 'node:worker_threads';
import { crc32 } from 'node:zlib';
import { InputError, messageOf } from '../common/errors';
import { readRange } from '../store/disk-node';
import { CHUNK_BYTES, once, type Bytes, type SourceFile } from './files';

const BLOCK_BYTES = 2 ** 14;
/** Starting a thread takes about as long as hashing this much. */
const LARGE_FILE_BYTES = 50e6;
/** A file that changed more recently may change again and keep its times, since clocks are coarse. */
const SETTLED_MS = 10_000;

interface Digest {
  sha256: string;
  /** One for each block. */
  checksums: number[];
}

/** Digests by path. The local server opens the same weights for every plan, and hashing them takes seconds. */
const remembered = new Map<string, { version: string; digest: () => Promise<Digest> }>();

const HASHING_SCRIPT = `
  const { parentPort, workerData } = require('node:worker_threads');
  const { crc32 } = require('node:zlib');
  const [hash, checksums] = [require('node:crypto').createHash('sha256'), []];
  require('node:fs')
    .createReadStream(workerData, { highWaterMark: ${CHUNK_BYTES} })
    .on('data', (chunk) => {
      hash.update(chunk);
      for (let at = 0; at < chunk.length; at += ${BLOCK_BYTES}) checksums.push(crc32(chunk.subarray(at, at + ${BLOCK_BYTES})));
    })
    .on('end', () => parentPort.postMessage({ sha256: hash.digest('hex'), checksums }));`;

/** Gives a checksum for each block of the pieces, as if they were joined. */
function checksumsOf(...pieces: Uint8Array[]): number[] {
  const checksums: number[] = [];
  let position = 0;
  for (let piece of pieces) {
    while (piece.length > 0) {
      const block = Math.floor(position / BLOCK_BYTES);
      const part = piece.subarray(0, (block + 1) * BLOCK_BYTES - position);
      checksums[block] = crc32(part, checksums[block] ?? 0);
      position += part.length;
      piece = piece.subarray(part.length);
    }
  }
  return checksums;
}

async function digestOf(path: string, size: number): Promise<Digest> {
  if (size < LARGE_FILE_BYTES) {
    const bytes = await readRange(path, 0, size);
    return { sha256: createHash('sha256').update(bytes).digest('hex'), checksums: checksumsOf(bytes) };
  }
  // Forward passes block this thread, and a later stage is hashed meanwhile.
  const thread = new Worker(HASHING_SCRIPT, { eval: true, execArgv: [], workerData: path });
  return (await nextEvent(thread, 'message'))[0] as Digest;
}

const inputs = new Set<string>();

/** Whether this process has opened the file, under whatever name. Its outputs must not replace such a file. */
export async function isInput(path: string): Promise<boolean> {
  return inputs.has(await realpath(path).catch(() => ''));
}

export async function diskFile(given: string, label: string): Promise<SourceFile | undefined> {
  const path = resolve(given);
  const opened = await stat(path).catch(() => undefined);
  if (!opened?.isFile()) return undefined;
  inputs.add(await realpath(path).catch(() => path));
  const { ino, size, mtimeMs, ctimeMs } = opened;
  /** Each block's checksum when it was first read. */
  const seen = new Map<number, number>();

  function changed(): never {
    remembered.delete(path);
    throw new InputError(`${label}: the file changed while it was in use. Run again once it is written.`);
  }

  async function unchanged<T>(reading: Promise<T>): Promise<T> {
    const [outcome] = await Promise.allSettled([reading]);
    const now = await stat(path).catch(() => undefined);
    if (!now) {
      throw new InputError(
        `${label}: the file was removed while it was in use. If a trainer deletes old checkpoints (save_total_limit), ` +
          'copy those that you want out of its folder. Then run again.',
      );
    }
    if (now.mtimeMs !== mtimeMs || now.size !== size) changed();
    if (outcome.status === 'fulfilled') return outcome.value;
    const cause = messageOf(outcome.reason);
    throw new InputError(`${label}: it cannot be read (${cause}). Check the file and its permissions.`);
  }

  function compare(firstBlock: number, checksums: readonly number[]): void {
    checksums.forEach((checksum, index) => {
      if ((seen.get(firstBlock + index) ?? checksum) !== checksum) changed();
      seen.set(firstBlock + index, checksum);
    });
  }

  async function read(start: number, wantedEnd: number): Promise<Bytes> {
    const end = Math.min(size, wantedEnd);
    if (end <= start) return new Uint8Array();
    const [from, to] = [start - (start % BLOCK_BYTES), Math.min(size, Math.ceil(end / BLOCK_BYTES) * BLOCK_BYTES)];
    // The rest of the outer blocks is read separately, which saves a copy of the bytes.
    const [before, bytes, after] = await unchanged(
      Promise.all([readRange(path, from, start), readRange(path, start, end), readRange(path, end, to)]),
    );
    if (before.length + bytes.length + after.length < to - from) changed();
    compare(from / BLOCK_BYTES, checksumsOf(before, bytes, after));
    return bytes;
  }

  const version = [ino, size, mtimeMs, ctimeMs].join();
  const known = remembered.get(path);
  const digest = known?.version === version ? known.digest : once(() => digestOf(path, size));
  if (Date.now() - ctimeMs > SETTLED_MS) remembered.set(path, { version, digest });

  async function sha256(): Promise<string> {
    const { sha256, checksums } = await unchanged(digest());
    if (checksums.length !== Math.ceil(size / BLOCK_BYTES)) changed();
    compare(0, checksums);
    return sha256;
  }

  return { label, size, read, sha256: once(sha256) };
}
