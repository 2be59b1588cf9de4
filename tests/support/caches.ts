/** What the command line has left in its caches. */
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { scratch } from './paths';
import { tinyStudy, write } from './studies';

export const hashOf = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');

const pathsIn = (folder: string) =>
  existsSync(folder) ? readdirSync(folder, { recursive: true }).map((name) => join(folder, name)) : [];

/** Each line of the response files, with the model that it is of. */
export function storedLines(cache: string) {
  const models = pathsIn(join(cache, 'responses-1')).filter((path) => /\w{64}\.jsonl$/.test(path));
  return models.flatMap((path) =>
    readFileSync(path, 'utf8')
      .split('\n')
      .map((line) => ({ model: basename(path), line })),
  );
}

/** The two halves of each stored response's key, as often as it was stored. */
export function storedKeys(cache: string): string[] {
  return storedLines(cache).flatMap(({ model, line }) => {
    try {
      return `${model} ${JSON.parse(line)[0]}`;
    } catch {
      return [];
    }
  });
}

/** The finished files of a Hub cache whose bytes have not the hash that names them. */
export function damagedBlobs(home: string) {
  return pathsIn(home).filter((path) => {
    if (!/blobs\/\w+$/.test(path)) return false;
    const bytes = readFileSync(path);
    const gitHash = createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
    return ![hashOf(bytes), gitHash].includes(basename(path));
  });
}

export const leftovers = (folder: string) => pathsIn(folder).filter((path) => /\.partial$|\.ebbline-parts/.test(path));

/** The tiny study with its models on a `mockHub`. */
export const hubStudy = (change: object = {}) =>
  write(
    'study.json',
    tinyStudy({ stages: tinyStudy().stages.map(({ name }) => ({ name, model: `tiny/${name}` })), ...change }),
  );

/** An empty Hub cache, for a command that asks `endpoint`. */
export const hubEnvironment = (endpoint: string) => ({ HF_ENDPOINT: endpoint, HF_HOME: scratch(), HF_HUB_CACHE: '' });
