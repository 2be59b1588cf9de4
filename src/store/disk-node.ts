/** Reading a range of a file, and replacing files safely. */
import { randomUUID } from 'node:crypto';
import { open, rename, rm, stat, writeFile } from 'node:fs/promises';

/** Node refuses a single read of 2 GB or more. */
const LONGEST_READ = 2 ** 30;

export async function readRange(path: string, start: number, end: number): Promise<Uint8Array<ArrayBuffer>> {
  const bytes = new Uint8Array(end - start);
  const file = await open(path);
  try {
    let filled = 0;
    while (filled < bytes.length) {
      const length = Math.min(LONGEST_READ, bytes.length - filled);
      const { bytesRead } = await file.read(bytes, filled, length, start + filled);
      if (bytesRead === 0) break;
      filled += bytesRead;
    }
    return bytes.subarray(0, filled);
  } finally {
    await file.close();
  }
}

export async function sizeOf(path: string): Promise<number | undefined> {
  return (await stat(path).catch(() => undefined))?.size;
}

/** No path is touched until all contents are on disk, so a failure or a kill never leaves half a file over a good one. */
export async function replaceFiles(contents: Iterable<[path: string, content: string | Uint8Array]>): Promise<void> {
  const suffix = `.${randomUUID().slice(0, 8)}.partial`;
  const files = new Map(contents);
  try {
    for (const [path, content] of files) await writeFile(path + suffix, content, { flush: true });
    for (const path of files.keys()) await rename(path + suffix, path);
  } finally {
    await Promise.allSettled(Array.from(files.keys(), (path) => rm(path + suffix, { force: true })));
  }
}
