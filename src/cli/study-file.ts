import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { BENCHMARK_NAMES } from '../benchmarks/benchmarks';
import { diskFile } from '../data/disk-node';
import { readText } from '../data/files';
import { InputError } from '../errors';
import { parseStudy } from '../study/parse';
import type { Study } from '../study/study';

export interface StudyFile {
  study: Study;
  /** The folder that its paths are relative to. */
  root: string;
}

export async function readStudyFile(path: string): Promise<StudyFile> {
  const file = await diskFile(path, path);
  if (!file) {
    const fault = existsSync(path) ? 'this is a folder' : 'there is no such file';
    throw new InputError(`${path}: ${fault}. Give the path of a study file.`);
  }
  return { study: parseStudy(await readText(file), path, BENCHMARK_NAMES), root: dirname(resolve(path)) };
}
