/**
 * A download on its way to disk. Each process writes a file of its own, so that the hash that it checks is of the bytes
 * that it stores. A file whose process has ended is taken over.
 */
import { appendFile, mkdir, readdir, rename, rm, stat, truncate } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { sizeOf } from './disk-node';

const HOST = encodeURIComponent(hostname());
/** Another machine's processes cannot be asked, and a process id may have been given out again. */
const ABANDONED_AFTER_MS = 10 * 60_000;

function hasEnded(writer: string): boolean {
  const [pid, host] = writer.split('@');
  try {
    // Signal 0 only asks.
    return host === HOST && !process.kill(Number(pid), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

export class PartialFile {
  readonly path: string;
  private readonly folder: string;

  constructor(private readonly target: string) {
    this.folder = `${target}.ebbline-parts`;
    this.path = join(this.folder, `${process.pid}@${HOST}`);
  }

  async size(): Promise<number> {
    const own = await sizeOf(this.path);
    if (own !== undefined) return own;
    for (const writer of await readdir(this.folder).catch(() => [])) {
      const other = join(this.folder, writer);
      try {
        if (!hasEnded(writer) && Date.now() - (await stat(other)).mtimeMs < ABANDONED_AFTER_MS) continue;
        await rename(other, this.path);
        break;
      } catch {
        // Another process was quicker.
      }
    }
    return (await sizeOf(this.path)) ?? 0;
  }

  /** The last bytes are flushed, so that a power cut cannot leave a whole file's name on less. */
  async write(offset: number, bytes: Uint8Array, isLast: boolean): Promise<void> {
    await mkdir(this.folder, { recursive: true });
    if (offset < ((await sizeOf(this.path)) ?? 0)) await truncate(this.path, offset);
    await appendFile(this.path, bytes, { flush: isLast });
    if ((await sizeOf(this.path)) !== offset + bytes.length) {
      await this.discard();
      throw new Error('its start is gone');
    }
    if (!isLast) return;
    await rename(this.path, this.target);
    await this.discardAll();
  }

  discard(): Promise<void> {
    return rm(this.path, { force: true });
  }

  /** Once the target is whole, no process needs its part. */
  discardAll(): Promise<void> {
    return rm(this.folder, { recursive: true, force: true }).catch(() => undefined);
  }
}
