/** Makes the study for a trainer's folder: its checkpoints as stages, and its eval files and the everyday suite as tasks. */
import { readdir } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { BENCHMARK_NAMES } from '../benchmarks/benchmarks';
import { InputError, isInputError } from '../common/errors';
import { checkSize } from '../common/limits';
import { list } from '../common/words';
import { asOnDisk, diskFile, diskTree } from '../data/disk-node';
import type { Folder, FolderTree, SourceFile } from '../data/files';
import { isLeftover } from '../data/tables/formats';
import { addSnapshots } from '../models/trainer/snapshot-stages';
import { isLogFolder, readFolders, type Reading } from '../models/trainer/trainer-folder';
import { addTask, emptyStudy } from '../study/edit';
import { checkStudy } from '../study/parse';
import type { Study } from '../study/study';
import { addEvalFile, addPromptsFile, isEvalFile, trainingFileOf } from '../tasks/checkup/eval-files';
import { addSuite, missingPassages } from '../tasks/checkup/suite';

export interface FolderOptions {
  base?: string;
  eval?: string[];
  prompts?: string[];
  limit?: number;
  maxPerplexityRise?: number;
}

/** Deep enough for a model such as global_step_5/actor/huggingface. */
const FOLDER_DEPTH = 4;

export const treeAt = async (path: string): Promise<FolderTree | undefined> =>
  diskTree(await asOnDisk(resolve(path)), FOLDER_DEPTH, isLogFolder);

/** Undefined if the folder holds no checkpoint. */
export async function soleRunIn(top: FolderTree, path: string): Promise<Reading<Folder> | undefined> {
  const readings = await readFolders(top);
  if (readings.length < 2) return readings[0];
  const runs = readings.map(({ note }) => relative(top.folder.label, note.run));
  throw new InputError(
    `${path}: it holds ${list(runs)}, and nothing says in which order they were trained. Give one of them, or list them in a study.`,
  );
}

async function pathsIn(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names.sort().flatMap((name) => (isLeftover(name) ? [] : join(folder, name)));
}

async function fileAt(path: string): Promise<SourceFile> {
  const file = await diskFile(path, path);
  if (!file) throw new InputError(`${path}: there is no such file. Check the path.`);
  return file;
}

async function addEvalAt(study: Study, path: string, inFolder: readonly string[], notices: string[]): Promise<Study> {
  const beside = trainingFileOf(join(path), await pathsIn(dirname(path))) ?? trainingFileOf(join(path), inFolder);
  const trainData = await (beside === undefined ? undefined : fileAt(beside))
    ?.then((file) => (checkSize(file, 'text'), beside))
    .catch((error: unknown) => {
      if (!isInputError(error)) throw error;
      return void notices.push(`The eval file ${path} was not compared with the training file. ${error.message}`);
    });
  const grown = await addEvalFile(study, await fileAt(path), path, trainData);
  const { limit } = grown.tasks.at(-1)!;
  if (limit)
    notices.push(
      `The eval file ${path} has more than ${limit} rows, so that many were drawn. Give --limit to score more.`,
    );
  return grown;
}

/** `snapshots` are in the order of training. `notices` say what was assumed. */
export async function studyOfRun(
  path: string,
  title: string,
  snapshots: readonly Folder[],
  options: FolderOptions,
): Promise<{ study: Study; notices: string[] }> {
  const { base, eval: given, prompts = [], limit, maxPerplexityRise } = options;
  const stages = snapshots.map((folder) => ({ reference: folder.label, folder }));
  let study = await addSnapshots({ ...emptyStudy(), title, limit }, stages, base);
  const [inFolder, notices] = [[...(await pathsIn(path)), ...(await pathsIn(join(path, 'data')))], new Array<string>()];
  for (const file of new Set(given ?? inFolder.filter(isEvalFile))) {
    study = await addEvalAt(study, file, inFolder, notices).catch((error: unknown) => {
      // A file that was only found by its name may be something else.
      if (given || !isInputError(error)) throw error;
      notices.push(`The file ${file} was not taken as an eval file. ${error.message}`);
      return study;
    });
  }
  for (const file of prompts) study = await addPromptsFile(study, await fileAt(file), file);
  // A limit on perplexity is about ordinary text, which a chat model is otherwise not scored on.
  if (maxPerplexityRise !== undefined) study = missingPassages(study).reduce(addTask, study);
  study = addSuite(study);
  return { study: snapshots.length > 0 ? checkStudy(study, path, BENCHMARK_NAMES) : study, notices };
}
