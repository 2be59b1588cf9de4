/** The built-in lessons. Each is a study that comes with its checkpoints, its data and a recording of its result. */
import { BENCHMARK_NAMES } from '../benchmarks/benchmarks';
import { readText, type SourceFile } from '../data/files';
import { lessonReference } from '../data/references';
import type { LocalFiles } from '../data/sources';
import { InputError } from '../common/errors';
import { readResult, type Result } from '../result/result';
import { parseStudy } from '../study/parse';
import type { Study } from '../study/study';
import type { LessonName } from './names';

async function fileOf(lesson: LessonName, name: string, files: LocalFiles): Promise<SourceFile> {
  const file = await files.file(lessonReference(`${lesson}/${name}`));
  if (!file) throw new InputError(`lessons/${lesson}/${name} is missing from this copy of Ebbline. Build it again.`);
  return file;
}

export async function lessonStudy(lesson: LessonName, files: LocalFiles): Promise<Study> {
  const file = await fileOf(lesson, 'study.json', files);
  return parseStudy(await readText(file), file.label, BENCHMARK_NAMES);
}

export async function readRecording(lesson: LessonName, files: LocalFiles): Promise<Result> {
  return readResult(await fileOf(lesson, 'recording.json', files));
}
