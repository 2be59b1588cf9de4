import { cpSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { lessonPins } from '../../../tools/vite/site-plugin';
import { DIST } from './pages-host';
import { scratch } from '../paths';
import { createHash } from 'node:crypto';
import { pinOf } from '../../../src/site/files';

export const CHANGED_FILE = 'pictures/study.json';

/** The built site as a later deployment has it: every asset under another name, and one file of a lesson changed. */
export function nextBuild() {
  const folder = scratch();
  cpSync(DIST, folder, { recursive: true });
  const changed = join(folder, 'lessons', CHANGED_FILE);
  writeFileSync(changed, `${readFileSync(changed, 'utf8')}\n`);

  const assets = readdirSync(join(folder, 'assets'));
  const renamed = (name: string) => name.replace(/[\w-]{4}((\.ebbline)?\.\w+)$/, 'NEXT$1');
  const changes = [
    ...assets.map((name) => [name, renamed(name)]),
    [lessonPins()[CHANGED_FILE], pinOf(createHash('sha256').update(readFileSync(changed)).digest('hex'))],
  ];
  for (const name of assets) renameSync(join(folder, 'assets', name), join(folder, 'assets', renamed(name)));
  for (const path of ['index.html', ...assets.map((name) => `assets/${renamed(name)}`)]) {
    if (path.endsWith('.wasm')) continue;
    const text = readFileSync(join(folder, path), 'utf8');
    writeFileSync(
      join(folder, path),
      changes.reduce((changing, [from, to]) => changing.replaceAll(from, to), text),
    );
  }
  return folder;
}
