/** What a path on the command line stands for: a study, a lesson, a trainer's folder, an adapter, or loose tables. */
import { readdir } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { BENCHMARK_NAMES } from '../benchmarks/benchmarks';
import { diskFile } from '../data/disk-node';
import { readText, type SourceFile } from '../data/files';
import { isGguf } from '../data/references';
import { checkFormat, isLeftover, isTextTable, isWorkbook } from '../data/tables/formats';
import { InputError } from '../common/errors';
import { TIME } from '../imports/logs/runs';
import { lessonStudy } from '../lessons/lessons';
import { isLesson, LESSON_NAMES, type LessonName } from '../lessons/names';
import { checkSize } from '../common/limits';
import { studyOfOutputs } from '../tasks/outputs/folder';
import { isTrainerFolder, type FolderNote } from '../models/trainer/trainer-folder';
import { stemOf } from '../study/naming';
import { parseStudy } from '../study/parse';
import type { Study } from '../study/study';
import { lessonFiles } from './node-platform';
import { soleRunIn, studyOfRun, treeAt, withThinking, type FolderOptions } from './training-folder';

export interface StudyFile {
  study: Study;
  /** The folder that its paths are relative to. */
  root: string;
  /** What was assumed in making it. */
  notice?: string;
  /** Why the order of its stages has to be given. */
  openOrder?: string;
  notes?: FolderNote[];
  /** What the user must know of the eval files. */
  notices?: string[];
  lesson?: LessonName;
}

async function filesAt(paths: readonly string[]): Promise<SourceFile[]> {
  return (await Promise.all(paths.map((path) => diskFile(path, path)))).filter((file) => file !== undefined);
}

/** Includes workbooks, so that the user is told how to convert them. */
export async function tablesIn(folder: string): Promise<SourceFile[]> {
  // Apple's Numbers may save a workbook as a folder.
  if (isWorkbook(folder)) checkFormat(folder);
  const names = await readdir(folder, { recursive: true }).catch(() => {
    throw new InputError(`${folder}: there is no such file or folder. Check the path.`);
  });
  return filesAt(
    names
      .filter((name) => (isTextTable(name) || isWorkbook(name)) && !isLeftover(name))
      .sort()
      .map((name) => join(folder, name)),
  );
}

/** Adds the per-item logs that the harness wrote beside a results file, which have the same time in their names. */
export async function withItsSamples(file: SourceFile): Promise<SourceFile[]> {
  const time = /results/i.test(basename(file.label)) && TIME.exec(stemOf(file.label))?.[0].toLowerCase();
  const names = time
    ? (await readdir(dirname(file.label))).filter(
        (name) => name.toLowerCase().includes(time) && /samples_/i.test(name) && !isLeftover(name),
      )
    : [];
  return [file, ...(await filesAt(names.map((name) => join(dirname(file.label), name))))];
}

export async function studyOfPredictions(folder: string): Promise<StudyFile | undefined> {
  const made = await studyOfOutputs((await tablesIn(folder)).map((file) => ({ reference: file.label, file })));
  return made && { ...made, study: { ...made.study, title: basename(resolve(folder)) }, root: process.cwd() };
}

function checkNoFolderOptions(path: string, options: FolderOptions): void {
  const given = (['base', 'eval', 'prompts'] as const).find((name) => options[name] !== undefined);
  if (given)
    throw new InputError(
      `--${given} is for a trainer's folder, a checkpoint or an adapter, and ${path} is none. Remove it.`,
    );
}

/** `--limit` takes the place of every limit that the study has. */
function withFlags(given: StudyFile, options: FolderOptions): StudyFile {
  const [{ limit }, file] = [options, { ...given, study: withThinking(given.study, options) }];
  if (options.enableThinking) file.lesson = undefined;
  if (limit === undefined) return file;
  const tasks = file.study.tasks.map((task) => ({ ...task, limit: undefined }));
  return { ...file, study: { ...file.study, limit, tasks }, lesson: undefined };
}

async function studyOfFolder(path: string, options: FolderOptions): Promise<StudyFile> {
  const top = await treeAt(path);
  if (!top)
    throw new InputError(
      `${path}: there is no such file or folder. Give a study file, a trainer's folder, or the name of a lesson (${LESSON_NAMES.join(' or ')}).`,
    );

  const predicted = isTrainerFolder(top) ? undefined : await studyOfPredictions(path);
  if (predicted) checkNoFolderOptions(path, options);
  if (predicted) return withFlags(predicted, options);

  const run = await soleRunIn(top, path);
  if (!run) {
    throw new InputError(
      `${path}: it holds no checkpoint, adapter or checkpoint-N folder, and no predictions. Give a trainer's output folder.`,
    );
  }
  // A trainer records its base relative to where it ran, which is most likely the working directory.
  return { ...(await studyOfRun(path, top.name, run.stages, options)), root: process.cwd(), notes: [run.note] };
}

async function isResult(file: SourceFile): Promise<boolean> {
  const opening = new TextDecoder().decode(await file.read(0, Math.min(file.size, 100)));
  return /^\s*{\s*"format":\s*"ebbline-result\//.test(opening);
}

/** A lesson's name wins over a path, since many people have a folder called "pictures". "./pictures" names the folder. */
export async function readStudyFile(path: string, options: FolderOptions = {}): Promise<StudyFile> {
  const file = isLesson(path) || isGguf(path) ? undefined : await diskFile(path, path);
  if (file || isLesson(path)) checkNoFolderOptions(path, options);
  if (isLesson(path))
    return withFlags({ study: await lessonStudy(path, lessonFiles), root: process.cwd(), lesson: path }, options);
  if (!file) return studyOfFolder(path, options);
  if (/\.(safetensors|bin|onnx)$/i.test(path))
    throw new InputError(`${path}: this is one file of a checkpoint. Give its folder, ${dirname(resolve(path))}.`);
  checkFormat(path);
  if (await isResult(file)) throw new InputError(`${path}: this is a result, not a study. "ebbline report" shows it.`);
  checkSize(file, 'study');
  const study = parseStudy(await readText(file), path, BENCHMARK_NAMES);
  return withFlags({ study, root: dirname(resolve(path)) }, options);
}
