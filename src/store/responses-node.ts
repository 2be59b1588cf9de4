/** The response cache on disk. Each model has a file of JSON lines, and so have distances, speeds and rankings. All only grow. */
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync } from 'node:fs';
import { mkdir, open, readdir, readFile, rename, rm, stat, statfs, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { InputError, messageOf } from '../common/errors';
import type { DeviceKind } from '../requests/engine';
import { boundedEncodings, type EncodingStorage } from './encodings';
import type { ResponseStore, StoredDistance, StoredResponse, StoredSpeed } from './responses';

const DISTANCES = 'distances';
const SPEEDS = 'speeds';
const RANKINGS = 'rankings';

async function readEntries<Value>(path: string): Promise<Map<string, Value>> {
  const entries = new Map<string, Value>();
  if (!existsSync(path)) return entries;
  for await (const line of (await open(path)).readLines()) {
    try {
      if (line) entries.set(...(JSON.parse(line) as [string, Value]));
    } catch {
      // A process that was killed left half a line. That work is done again.
    }
  }
  return entries;
}

/** Each encoding is a file of float32 values, whose modification time is that of its last use. */
function encodingFolder(folder: string): EncodingStorage {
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
      // The rename keeps readers from seeing half a file. What a killed process leaves is evicted like any other file.
      const partial = join(folder, randomUUID());
      await writeFile(partial, encoding);
      await rename(partial, join(folder, key));
    },
    remove: (key) => rm(join(folder, key), { force: true }),
  };
}

export async function openResponseFolder(cache: string): Promise<ResponseStore> {
  const folder = join(cache, 'responses-1');
  const pathOf = (name: string): string => join(folder, `${name}.jsonl`);
  const unwritable = (error: unknown): never => {
    throw new InputError(
      `${cache}: responses cannot be saved here (${messageOf(error)}). Those that were saved are kept. ` +
        'Free some space and run again, or give --cache another folder.',
    );
  };
  await mkdir(folder, { recursive: true }).catch(unwritable);

  async function append(name: string, entries: Iterable<[string, unknown]>): Promise<void> {
    // The line break goes first, so that half a line cannot spoil the one after it.
    const lines = Array.from(entries, (entry) => `\n${JSON.stringify(entry)}`);
    try {
      // The write is synchronous, since the next forward pass may block this thread for a long time.
      appendFileSync(pathOf(name), lines.join(''));
    } catch (error) {
      unwritable(error);
    }
  }

  return {
    async get(model, requests) {
      if (requests.length === 0) return [];
      const responses = await readEntries<StoredResponse>(pathOf(model));
      return requests.map((request) => responses.get(request));
    },
    put: append,
    ...boundedEncodings(encodingFolder(join(cache, 'encodings-1'))),
    getDistance: async (key) => (await readEntries<StoredDistance>(pathOf(DISTANCES))).get(key),
    putDistance: (key, distance) => append(DISTANCES, [[key, distance]]),
    getSpeed: async (key) => (await readEntries<StoredSpeed>(pathOf(SPEEDS))).get(key),
    putSpeed: (key, speed) => append(SPEEDS, [[key, speed]]),
    getRanking: async (key) => (await readEntries<DeviceKind[]>(pathOf(RANKINGS))).get(key),
    putRanking: (key, devices) => append(RANKINGS, [[key, devices]]),
  };
}
