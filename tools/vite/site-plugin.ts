/** Gives the built page its content security policy, the study's JSON Schema, and the list of its build's files. */
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { runnerImport, type Plugin, type Rolldown } from 'vite';
import { isSiteFile, LIST_MARK, pinOf, type FileList } from '../../src/site/files.ts';
import { CONTENT_POLICY } from '../../src/site/headers.ts';

/** The loaders of the image codecs and the GPU runtime name these files, but the engine hands them its own copies. */
const UNUSED = /^assets\/(mozjpeg_dec|squoosh_png_bg|webp_dec|ort-wasm-simd-threaded\.asyncify)-.*\.wasm$/;

const LESSONS = 'lessons/';

const hashOf = (content: string | Uint8Array): string => createHash('sha256').update(content).digest('hex');

function publicFiles(): [path: string, content: Buffer][] {
  return (readdirSync('public', { recursive: true }) as string[])
    .filter((path) => statSync(join('public', path)).isFile())
    .sort()
    .map((path) => [path.replaceAll(sep, '/'), readFileSync(join('public', path))]);
}

/** For each of the lessons' files, by its path under `lessons/`, the query that names its content. */
export function lessonPins(): Record<string, string> {
  const files = publicFiles().filter(([path]) => path.startsWith(LESSONS));
  return Object.fromEntries(files.map(([path, content]) => [path.slice(LESSONS.length), pinOf(hashOf(content))]));
}

function listOf(bundle: Rolldown.OutputBundle): FileList {
  const list: FileList = {};
  for (const file of Object.values(bundle))
    list[file.fileName] = Buffer.byteLength(file.type === 'chunk' ? file.code : file.source);
  for (const [path, content] of publicFiles())
    list[path.startsWith(LESSONS) ? path + pinOf(hashOf(content)) : path] = content.length;
  return Object.fromEntries(Object.entries(list).filter(([path]) => isSiteFile(path)));
}

export const site = (): Plugin => ({
  name: 'site',
  apply: 'build',
  async buildStart(): Promise<void> {
    const { module } = await runnerImport<{ default: object }>(
      fileURLToPath(new URL('study-schema.ts', import.meta.url)),
    );
    this.emitFile({ type: 'asset', fileName: 'study.schema.json', source: JSON.stringify(module.default, null, 2) });
  },
  generateBundle: {
    order: 'post',
    handler(_, bundle): void {
      for (const name of Object.keys(bundle)) if (UNUSED.test(name)) delete bundle[name];
      const source = JSON.stringify(listOf(bundle));
      const fileName = `assets/files-${hashOf(source).slice(0, 8)}.ebbline.json`;
      this.emitFile({ type: 'asset', fileName, source });
      // A policy holds only for what comes after it.
      const page = bundle['index.html'] as Rolldown.OutputAsset;
      page.source = String(page.source).replace(
        /<meta charset.*>/,
        `$&\n    <meta http-equiv="Content-Security-Policy" content="${CONTENT_POLICY}" />` +
          `\n    <meta name="${LIST_MARK}" content="${fileName}" />`,
      );
    },
  },
});
