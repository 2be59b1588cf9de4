/** Works out each lesson's steps and reports from its recording, when the page is built. */
import { readdir, readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { lessonsOnDisk } from '../data/disk-node';
import { once, stampOf } from '../data/files';
import type { LessonListing } from '../data/lessons';
import { lessonPath, lessonReference, pathParts } from '../data/references';
import { sum } from '../common/numbers';
import { size } from '../common/words';
import { viewOf } from '../report/view';
import type { Result } from '../result/result';
import { cutId, cutOf, CUTS } from './cuts';
import { languagesScript } from './languages';
import { readRecording } from './lessons';
import type { LessonName } from './names';
import { picturesScript } from './pictures';
import { teaserOf, type Teaser } from './teaser';
import type { UsedFolder, Walk } from './walk';

const SCRIPTS = { pictures: picturesScript, languages: languagesScript };

const bytesOf = (folders: UsedFolder[]): number => sum(folders.flatMap(({ files }) => files.map((file) => file.size)));

/** `gpuRuntimeBytes` is the compressed size. */
export function walkOf(lesson: LessonName, recording: Result, gpuRuntimeBytes: number): Walk {
  const cuts: Walk['cuts'] = {};
  for (const [name, cut] of Object.entries(CUTS[lesson])) {
    cuts[name] = { label: cut.label, view: viewOf(cutId(lesson, name), cutOf(recording, cut)) };
  }
  const sources = recording.provenance.stages.flatMap((stage) => stage.sources);
  const folders = [...new Map(sources.map((source) => [source.reference, source])).values()];
  const onHub = folders.filter(({ reference }) => lessonPath(reference) === undefined);
  const fromHub = onHub.length > 0 ? `, and ${size(bytesOf(onHub))} from huggingface.co` : '';
  const download =
    `The first time, it downloads ${size(bytesOf(folders) - bytesOf(onHub))} of weights from this site${fromHub}. ` +
    `A GPU needs a runtime of ${size(gpuRuntimeBytes)} too.`;
  const script = SCRIPTS[lesson](recording, (cut) => cuts[cut]!.view.report);
  return { ...script, lesson, download: download.replaceAll(' MB', '\u00a0MB'), onHub, cuts };
}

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

/** The scene is so small that it comes with the page, as bytes. */
async function teaserWithScene(root: string): Promise<Teaser & { png: number[] }> {
  const teaser = teaserOf(await readRecording('pictures', lessonsOnDisk(root)));
  return { ...teaser, png: [...(await readFile(join(root, 'pictures', teaser.scene)))] };
}

export async function prepared(name: LessonName | 'files' | 'teaser', root: string): Promise<object> {
  if (name === 'teaser') return teaserWithScene(root);
  if (name === 'files') return listingOf(root);
  return walkOf(name, await readRecording(name, lessonsOnDisk(root)), await gpuRuntimeBytes());
}
