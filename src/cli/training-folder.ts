/** Makes the study for a trainer's folder: its checkpoints as stages, and its eval files and the everyday suite as tasks. */
import { readdir } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { BENCHMARK_NAMES } from '../benchmarks/benchmarks';
import { InputError, isInputError } from '../common/errors';
import { checkSize } from '../common/limits';
import { list } from '../common/words';
import { asOnDisk, diskData, diskFolder, diskTree } from '../data/disk-node';
import type { Folder, FolderTree, SourceFile } from '../data/files';
import { endingOf, isLeftover } from '../data/tables/formats';
import { isDataset, isDatasetDict, splitsOf } from '../data/tables/saved-dataset';
import { addSnapshots } from '../models/trainer/snapshot-stages';
import { isLogFolder, readFolders, type Reading } from '../models/trainer/trainer-folder';
import { addTask, emptyStudy } from '../study/edit';
import { checkStudy } from '../study/parse';
import type { Study } from '../study/study';
import { addEvalFile, addPromptsFile, isEvalFile, isTrainingFile, trainingFileOf } from '../tasks/checkup/eval-files';
import { addSuite, missingPassages } from '../tasks/checkup/suite';

export interface FolderOptions extends Pick<Study, 'enableThinking' | 'thoughtTokens'> {
  base?: string;
  eval?: string[];
  prompts?: string[];
  limit?: number;
  maxPerplexityRise?: number;
}

/** The flags on thinking take the place of the study's own fields. */
export function withThinking(study: Study, { enableThinking, thoughtTokens }: FolderOptions): Study {
  return { ...study, ...(enableThinking && { enableThinking }), ...(thoughtTokens && { thoughtTokens }) };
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
  const mend = top.folder.names.includes('study.json')
    ? `Give ${join(path, 'study.json')}`
    : 'Give one of them, or list them in a study';
  throw new InputError(
    `${path}: it holds ${list(runs)}, and their names do not say in which order they were trained. ${mend}.`,
  );
}

/** A shell completes a folder's name with a slash, and a task is named after the last part of its path. */
const withoutSlash = (path: string): string => path.replace(/(?<=.)[\\/]+$/, '');

/** The data at a path: a file, a saved data set, or each of its splits if it has several. */
async function dataAt(path: string): Promise<string[]> {
  const folder = await diskFolder(path, path);
  if (!folder) return endingOf(path) ? [path] : [];
  if (!isDatasetDict(folder)) return isDataset(folder) ? [path] : [];
  // A damaged one says so when it is opened.
  const splits = await splitsOf(folder).catch(() => []);
  return splits.length > 1 ? splits.map((split) => join(path, split)) : [path];
}

async function pathsIn(folder: string): Promise<string[]> {
  const names = (await readdir(folder).catch(() => [])).filter((name) => !isLeftover(name)).sort();
  return (await Promise.all(names.map((name) => dataAt(join(folder, name))))).flat();
}

/** A data set's held-out split is plain to see if all its other splits are for training. */
async function heldOutIn(path: string, notices: string[]): Promise<string> {
  const splits = await dataAt(path);
  const [own, ...rivals] = splits.filter((split) => !isTrainingFile(split));
  if (splits.length < 2 || !own || !isEvalFile(own) || rivals.length > 0) return withoutSlash(path);
  notices.push(`Of the splits of ${path}, ${own} was taken as the eval file.`);
  return own;
}

async function fileAt(path: string): Promise<SourceFile> {
  const file = await diskData(path, path);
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
  const meant = given && (await Promise.all(given.map((file) => heldOutIn(file, notices))));
  for (const file of new Set(meant ?? inFolder.filter(isEvalFile))) {
    study = await addEvalAt(study, file, inFolder, notices).catch((error: unknown) => {
      // A file that was only found by its name may be something else.
      if (given || !isInputError(error)) throw error;
      notices.push(`The file ${file} was not taken as an eval file. ${error.message}`);
      return study;
    });
  }
  for (const file of prompts.map(withoutSlash)) study = await addPromptsFile(study, await fileAt(file), file);
  // A limit on perplexity is about ordinary text, which a chat model is otherwise not scored on.
  if (maxPerplexityRise !== undefined) study = missingPassages(study).reduce(addTask, study);
  study = withThinking(addSuite(study), options);
  return { study: snapshots.length > 0 ? checkStudy(study, path, BENCHMARK_NAMES) : study, notices };
}
