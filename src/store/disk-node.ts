import { randomUUID } from 'node:crypto';
import { open, rename, rm, stat, writeFile } from 'node:fs/promises';

/** One read may not pass 2 GB. */
const LONGEST_READ = 2 ** 30;

export async function readRange(path: string, start: number, end: number): Promise<Uint8Array<ArrayBuffer>> {
  const bytes = new Uint8Array(end - start);
  const file = await open(path);
  try {
    let filled = 0;
    while (filled < bytes.length) {
      const { bytesRead } = await file.read(
        bytes,
        filled,
        Math.min(LONGEST_READ, bytes.length - filled),
        start + filled,
      );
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
  const drafts = Array.from(contents, ([path, content]) => ({
    path,
    content,
    draft: `${path}.${randomUUID().slice(0, 8)}.partial`,
  }));
  try {
    for (const { draft, content } of drafts) await writeFile(draft, content, { flush: true });
    for (const { draft, path } of drafts) await rename(draft, path);
  } finally {
    await Promise.allSettled(drafts.map(({ draft }) => rm(draft, { force: true })));
  }
}
