/** Runs when the page is built. */
import { readdir, readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { gzipSync } from 'node:zlib';
import { lessonsOnDisk } from '../data/disk-node';
import { once, stampOf } from '../data/files';
import type { LessonListing } from '../data/lessons';
import { lessonReference, pathParts } from '../data/references';
import { readRecording } from './lessons';
import type { LessonName } from './names';
import type { Walk } from './walk';
import { walkOf } from './walks';

async function listingOf(root: string): Promise<LessonListing['folders']> {
  const weights = (await readdir(root, { recursive: true })).filter((path) => path.endsWith('.safetensors'));
  const entries = weights.sort().map(async (file) => {
    const path = pathParts(dirname(file)).join('/');
    const folder = (await lessonsOnDisk(root).folder(lessonReference(path)))!;
    return [path, await Promise.all(folder.names.map(async (name) => stampOf((await folder.file(name))!, name)))];
  });
  return Object.fromEntries(await Promise.all(entries));
}

const gpuRuntimeBytes = once(async () => {
  const path = createRequire(import.meta.url).resolve('onnxruntime-web/ort-wasm-simd-threaded.asyncify.wasm');
  return gzipSync(await readFile(path)).length;
});

export async function prepared(name: LessonName | 'files', root: string): Promise<Walk | LessonListing['folders']> {
  if (name === 'files') return listingOf(root);
  return walkOf(name, await readRecording(name, lessonsOnDisk(root)), await gpuRuntimeBytes());
}
