/** What a path on the command line stands for: a study, a lesson, a trainer's folder, an adapter, or loose tables. */
import { readdir } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { BENCHMARK_NAMES } from '../benchmarks/benchmarks';
import { asOnDisk, diskFile, diskTree } from '../data/disk-node';
import { readText, type SourceFile } from '../data/files';
import { checkFormat, isLeftover, isTextTable, isWorkbook } from '../data/tables/formats';
import { InputError } from '../common/errors';
import { TIME } from '../imports/logs/runs';
import { lessonStudy } from '../lessons/lessons';
import { isLesson, LESSON_NAMES, type LessonName } from '../lessons/names';
import { checkSize } from '../common/limits';
import { studyOfOutputs } from '../tasks/outputs/folder';
import { bundledTask, PAPER_LANGUAGES } from '../tasks/presets';
import { addSnapshots } from '../models/trainer/snapshot-stages';
import { isLogFolder, isTrainerFolder, readFolders, type FolderNote } from '../models/trainer/trainer-folder';
import { addTask, emptyStudy } from '../study/edit';
import { stemOf } from '../study/naming';
import { checkStudy, parseStudy } from '../study/parse';
import type { Study } from '../study/study';
import { list } from '../common/words';
import { lessonFiles } from './node-platform';

export interface StudyFile {
  study: Study;
  /** The folder that its paths are relative to. */
  root: string;
  /** What was assumed in making it. */
  notice?: string;
  /** Why the order of its stages has to be given. */
  openOrder?: string;
  notes?: FolderNote[];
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

/** Deep enough for a model such as global_step_5/actor/huggingface. */
const FOLDER_DEPTH = 4;

const misplacedBase = (path: string): InputError =>
  new InputError(`--base is for a trainer's folder, a checkpoint or an adapter, and ${path} is none. Remove it.`);

/** A folder names no tasks, so it gets the check that needs no data: perplexity on the bundled passages. */
async function studyOfFolder(path: string, base: string | undefined): Promise<StudyFile> {
  // A trainer records its base relative to where it ran, which is most likely the working directory.
  const root = process.cwd();
  const top = await diskTree(await asOnDisk(resolve(path)), FOLDER_DEPTH, isLogFolder);
  if (!top)
    throw new InputError(
      `${path}: there is no such file or folder. Give a study file, a trainer's folder, or the name of a lesson (${LESSON_NAMES.join(' or ')}).`,
    );

  const predicted = isTrainerFolder(top) ? undefined : await studyOfPredictions(path);
  if (predicted && base !== undefined) throw misplacedBase(path);
  if (predicted) return predicted;

  const [reading, ...others] = await readFolders(top);
  if (!reading) {
    throw new InputError(
      `${path}: it holds no checkpoint, adapter or checkpoint-N folder, and no predictions. Give a trainer's output folder.`,
    );
  }
  if (others.length > 0) {
    const runs = [reading, ...others].map(({ note }) => relative(top.folder.label, note.run));
    throw new InputError(
      `${path}: it holds ${list(runs)}, and nothing says in which order they were trained. Give one of them, or list them in a study.`,
    );
  }
  const { stages, note } = reading;
  const snapshots = stages.map((folder) => ({ reference: folder.label, folder }));
  const staged = await addSnapshots({ ...emptyStudy(), title: top.name }, snapshots, base);
  const study = checkStudy(PAPER_LANGUAGES.map(bundledTask).reduce(addTask, staged), path, BENCHMARK_NAMES);
  return { study, root, notes: [note] };
}

async function isResult(file: SourceFile): Promise<boolean> {
  const opening = new TextDecoder().decode(await file.read(0, Math.min(file.size, 100)));
  return /^\s*{\s*"format":\s*"ebbline-result\//.test(opening);
}

/** A lesson's name wins over a path, since many people have a folder called "pictures". "./pictures" names the folder. */
export async function readStudyFile(path: string, base?: string): Promise<StudyFile> {
  const file = isLesson(path) ? undefined : await diskFile(path, path);
  if (base !== undefined && (file || isLesson(path))) throw misplacedBase(path);
  if (isLesson(path)) return { study: await lessonStudy(path, lessonFiles), root: process.cwd(), lesson: path };
  if (!file) return studyOfFolder(path, base);
  if (/\.(safetensors|gguf|onnx)$/i.test(path))
    throw new InputError(`${path}: this is one file of a checkpoint. Give its folder, ${dirname(resolve(path))}.`);
  checkFormat(path);
  if (await isResult(file)) throw new InputError(`${path}: this is a result, not a study. "ebbline report" shows it.`);
  checkSize(file, 'study');
  return { study: parseStudy(await readText(file), path, BENCHMARK_NAMES), root: dirname(resolve(path)) };
}
