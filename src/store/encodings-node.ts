/** Encodings in a folder: a file of float32 values for each, whose time of change is that of its last use. */
import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, statfs, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Shelf } from './encodings';

/** The folder is made when it is first needed. */
export function encodingFolder(folder: string): Shelf {
  return {
    async list() {
      await mkdir(folder, { recursive: true });
      const uses = (await readdir(folder)).map(async (key) => {
        const found = await stat(join(folder, key)).catch(() => undefined);
        return found ? [{ key, bytes: found.size, usedAt: found.mtimeMs }] : [];
      });
      return (await Promise.all(uses)).flat();
    },
    async freeBytes() {
      const { bavail, bsize } = await statfs(dirname(folder));
      return bavail * bsize;
    },
    async read(key) {
      try {
        const bytes = await readFile(join(folder, key));
        await utimes(join(folder, key), new Date(), new Date());
        return new Float32Array(new Uint8Array(bytes).buffer);
      } catch {
        return undefined;
      }
    },
    async write(key, encoding) {
      // No reader sees half a file. One that a killed process leaves is listed, and goes in its turn.
      const partial = join(folder, randomUUID());
      await writeFile(partial, encoding);
      await rename(partial, join(folder, key));
    },
    remove: (key) => rm(join(folder, key), { force: true }),
  };
}
