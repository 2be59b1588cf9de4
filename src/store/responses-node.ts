/** Responses in a folder: one file of JSON lines for each model and one each for all distances and speeds, only ever appended to. */
import { appendFileSync, existsSync } from 'node:fs';
import { mkdir, open } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError, messageOf } from '../common/errors';
import { boundedEncodings } from './encodings';
import { encodingFolder } from './encodings-node';
import type { ResponseStore, StoredDistance, StoredResponse, StoredSpeed } from './responses';

const DISTANCES = 'distances';
const SPEEDS = 'speeds';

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
      // At once, since the next pass may hold this thread until it ends.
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
  };
}
