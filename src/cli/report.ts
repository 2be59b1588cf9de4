/** `ebbline report` */
import { resolve } from 'node:path';
import { diskFile } from '../data/disk-node';
import type { SourceFile } from '../data/files';
import { InputError } from '../common/errors';
import { importFiles, reportFilesAmong } from '../imports/files';
import { studyOfPredictions, tablesIn, withItsSamples } from './inputs';
import { asRevised, present, type OutputOptions } from './output';
import { runStudy } from './run';

/** A shell expands a wildcard in alphabetical order, which says nothing about the order of training. */
function mayBeWildcard(paths: readonly string[]): boolean {
  const orders = [paths.toSorted(), paths.toSorted(new Intl.Collator('en', { ignorePunctuation: true }).compare)];
  return orders.some((sorted) => sorted.every((path, place) => path === paths[place]));
}

export async function reportCommand(paths: string[], options: OutputOptions): Promise<void> {
  const places = new Map<SourceFile, number>();
  for (const [place, path] of paths.entries()) {
    const file = await diskFile(path, path);
    const own = file ? await withItsSamples(file) : await reportFilesAmong(await tablesIn(path));
    const predictions = own.length === 0 && paths.length === 1 && (await studyOfPredictions(path));
    if (predictions) return runStudy(predictions, options);
    if (own.length === 0)
      throw new InputError(`${path}: this folder holds no result, matrix or harness log. Name the files.`);
    for (const found of own) places.set(found, place);
  }
  const files = [...new Map(Array.from(places.keys(), (file) => [resolve(file.label), file])).values()];
  const result = await importFiles(files, mayBeWildcard(paths) ? new Map() : places);
  await present(await asRevised(result, options), options);
}
