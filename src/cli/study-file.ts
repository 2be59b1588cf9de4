/** What STUDY may be: a study file, a lesson's name, a trainer's output folder, a lone adapter, or a folder of predictions. */
import { basename, dirname, resolve } from 'node:path';
import { BENCHMARK_NAMES } from '../benchmarks/benchmarks';
import { diskFile, diskFiles } from '../data/disk-node';
import { CHECKPOINT_SIGN } from '../data/drop';
import { readText, type SourceFile } from '../data/files';
import { checkFormat } from '../data/tables/formats';
import { InputError } from '../errors';
import { lessonStudy } from '../lessons/lessons';
import { isLesson, LESSON_NAMES, type LessonName } from '../lessons/names';
import { checkSize } from '../limits';
import { studyOfOutputs } from '../run/outputs/folder';
import { bundledTask, PAPER_LANGUAGES } from '../run/presets';
import { addSnapshots } from '../run/trainer-folder';
import { addTask, emptyStudy } from '../study/edit';
import { checkStudy, parseStudy } from '../study/parse';
import { SNAPSHOT_NAME, type Study } from '../study/study';
import { lessonFiles } from './environment';
import { tablesIn } from './loose-files';

export interface StudyFile {
  study: Study;
  /** The folder that its paths are relative to. */
  root: string;
  /** What was assumed in making it. */
  notice?: string;
  lesson?: LessonName;
}

export async function studyOfPredictions(folder: string): Promise<StudyFile | undefined> {
  const made = await studyOfOutputs((await tablesIn(folder)).map((file) => ({ reference: file.label, file })));
  return made && { ...made, study: { ...made.study, title: basename(resolve(folder)) }, root: process.cwd() };
}

/** A folder names no tasks, so it gets the check that needs no data: perplexity on the bundled passages. */
async function studyOfFolder(path: string): Promise<StudyFile> {
  // A trainer records its base relative to where it ran, which is likeliest where Ebbline runs.
  const root = process.cwd();
  const disk = diskFiles(root);
  const top = await disk.folder(resolve(path));
  if (!top)
    throw new InputError(
      `${path}: there is no such file or folder. Give a study file, a trainer's folder, or the name of a lesson (${LESSON_NAMES.join(' or ')}).`,
    );

  const stepOf = (name: string): number => Number(SNAPSHOT_NAME.exec(name)?.[1]);
  const references = [
    ...top.names
      .filter((name) => SNAPSHOT_NAME.test(name))
      .sort((a, b) => stepOf(a) - stepOf(b))
      .map((name) => resolve(path, name)),
    ...(top.names.some((name) => CHECKPOINT_SIGN.test(name)) ? [resolve(path)] : []),
  ];
  const found = await Promise.all(
    references.map(async (reference) => ({ reference, folder: await disk.folder(reference) })),
  );
  const snapshots = found.flatMap(({ reference, folder }) => (folder ? { reference, folder } : []));
  if (snapshots.length === 0) {
    const predicted = await studyOfPredictions(path);
    if (predicted) return predicted;
    throw new InputError(
      `${path}: it holds no checkpoint, adapter or checkpoint-N folder, and no predictions. Give a trainer's output folder.`,
    );
  }
  const staged = await addSnapshots({ ...emptyStudy(), title: basename(resolve(path)) }, snapshots);
  return { study: checkStudy(PAPER_LANGUAGES.map(bundledTask).reduce(addTask, staged), path, BENCHMARK_NAMES), root };
}

async function isResult(file: SourceFile): Promise<boolean> {
  const opening = new TextDecoder().decode(await file.read(0, Math.min(file.size, 100)));
  return /^\s*{\s*"format":\s*"ebbline-result\//.test(opening);
}

/** A lesson's name wins, since many a home has a folder called "pictures". That is "./pictures". */
export async function readStudyFile(path: string): Promise<StudyFile> {
  if (isLesson(path)) return { study: await lessonStudy(path, lessonFiles), root: process.cwd(), lesson: path };
  const file = await diskFile(path, path);
  if (!file) return studyOfFolder(path);
  if (/\.(safetensors|gguf|onnx)$/i.test(path))
    throw new InputError(`${path}: this is one file of a checkpoint. Give its folder, ${dirname(resolve(path))}.`);
  checkFormat(path);
  if (await isResult(file)) throw new InputError(`${path}: this is a result, not a study. "ebbline report" shows it.`);
  checkSize(file, 'study');
  return { study: parseStudy(await readText(file), path, BENCHMARK_NAMES), root: dirname(resolve(path)) };
}
