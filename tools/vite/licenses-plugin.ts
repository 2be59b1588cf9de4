/** Writes the licences of all bundled packages to licenses.md. Vite's own `build.license` leaves out those of workers. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Plugin } from 'vite';

const PACKAGE_FOLDER = /^[^\0]*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/;

function noticeOf(folder: string): string {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|copying|notice)(\.\w+)?$/i.test(file));
  const texts = files.map((file) => readFileSync(join(folder, file), 'utf8').trim());
  return [`## ${name} ${version}${license ? ` (${license})` : ''}`, ...texts].join('\n\n');
}

/** Every bundle of a build takes `collect`, and the last one `write` too. */
export function licenses(): { collect: () => Plugin; write: Plugin } {
  const folders = new Set<string>();
  const collect = (): Plugin => ({
    name: 'collect-licenses',
    renderChunk(_, { moduleIds }): void {
      for (const [folder] of moduleIds.map((id) => PACKAGE_FOLDER.exec(id) ?? [])) if (folder) folders.add(folder);
    },
  });
  const write: Plugin = {
    name: 'write-licenses',
    generateBundle(): void {
      const source = ['# Licences of the bundled packages', ...[...folders].sort().map(noticeOf)].join('\n\n');
      this.emitFile({ type: 'asset', fileName: 'licenses.md', source: `${source}\n` });
    },
  };
  return { collect, write };
}
