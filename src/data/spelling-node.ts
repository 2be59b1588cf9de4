/** A study that was written on a Mac or on Windows finds its files on Linux too. */
import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { groupBy } from '../common/groups';
import { Memo } from '../common/memo';
import { folded, spellingAmong } from '../common/spelling';

/** Each image is looked for under several names, in a folder of thousands. */
const listings = new Memo<Map<string, string[]>>(16);

/** The path as the disk spells it, where that differs only in letter case or in how accents are stored. */
export async function asOnDisk(path: string): Promise<string> {
  if (path === dirname(path) || (await stat(path).catch(() => undefined))) return path;
  const [folder, name] = [await asOnDisk(dirname(path)), basename(path)];
  const listing = await stat(folder)
    .then(({ mtimeMs }) => listings.get([folder, mtimeMs], async () => groupBy(await readdir(folder), folded)))
    .catch(() => undefined);
  return join(folder, spellingAmong(name, listing?.get(folded(name)) ?? []) ?? name);
}
