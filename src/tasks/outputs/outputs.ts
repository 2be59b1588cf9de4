/** The answers of the stages that give `outputs` in place of a model. */
import { benchmarkOf } from '../../benchmarks/benchmarks';
import { stampOf, type FileStamp, type SourceFile, type Sources } from '../../data/files';
import { isDelimited } from '../../data/tables/formats';
import { checkTable } from '../../data/tables/table';
import { InputError } from '../../common/errors';
import { shortHash } from '../../common/hash';
import { outputsOf, type Study, type Task } from '../../study/study';
import { count, list } from '../../common/words';
import { allEntries, isScorable, type DataSet, type Entry, type Scorable } from '../data';
import { matcherFor, type Matched } from './matching';
import { readPredictions, type Prediction } from './predictions';

/** A larger share of empty answers than this gets a notice. */
const MANY_EMPTY = 0.02;

export interface OutputFile {
  file: SourceFile;
  stamp: FileStamp;
}

export interface TaskOutputs {
  /** The rows that every file answers, in order. Only these are scored, so that stages stay paired. */
  pool: number[];
  notices: string[];
  /** Sentences about the items that some stage did not answer. */
  gaps: string[];
  /** Each stage's predictions, by the positions of their rows. */
  byStage: (Matched | undefined)[];
}

/** Opens each stage's predictions for the task. */
export function openOutputs(task: Task, { stages }: Study, sources: Sources): Promise<(OutputFile | undefined)[]> {
  const opening = stages.map(async (stage) => {
    const name = outputsOf(stage, task);
    if (name === undefined) return undefined;
    const file = await sources.file(name);
    await checkTable(file);
    return { file, stamp: await stampOf(file, name) };
  });
  return Promise.all(opening);
}

/** Refuses an answer such as 1,5 whose reference has 1.5, or the other way round. A spreadsheet may have rewritten it. */
function checkDecimalMarks(matched: Matched, entries: readonly Entry[]): void {
  for (const [position, { text, place }] of matched) {
    const { target } = (entries[position] as Scorable).example;
    if (!/^-?\d+[.,]\d+$/.test(text) || !('answers' in target) || target.answers.includes(text)) continue;
    if (!target.answers.includes(text.replace(/[.,]/, (mark) => (mark === ',' ? '.' : ',')))) continue;
    throw new InputError(
      `${place}: the answer "${text}" has another decimal mark than its reference. If a spreadsheet ` +
        'rewrote the numbers, save that column as text. If the model wrote it so, give the files as JSON lines.',
    );
  }
}

export async function readOutputs(
  task: Task,
  { stages, limit }: Study,
  data: DataSet,
  files: readonly (OutputFile | undefined)[],
): Promise<TaskOutputs | undefined> {
  if (!files.some(Boolean)) return undefined;
  const { isGenerated, isOwn } = benchmarkOf(task);
  if (!isGenerated) {
    throw new InputError(
      'it is scored by likelihoods, which "outputs" lack. Give the harness\'s logs to "ebbline report".',
    );
  }
  if (data.repeatedId !== undefined) {
    throw new InputError(
      `${data.stamp.name}: two rows have the id ${data.repeatedId}, so predictions cannot be matched. Give each its own.`,
    );
  }
  const entries = await allEntries(data);
  const match = matcherFor(entries, data.stamp.name);
  const read = await Promise.all(files.map((entry) => entry && readPredictions(entry.file)));
  const byStage = read.map((own) => own && match(own.predictions));
  const given = stages.flatMap(({ name }, stage) =>
    files[stage] ? { name, ...files[stage], ...read[stage]!, matched: byStage[stage]! } : [],
  );
  const pool = [...given[0]!.matched.keys()].filter((position) => given.every(({ matched }) => matched.has(position)));
  const sizes = list(given.map(({ name, matched }) => `${matched.size} at "${name}"`));
  if (pool.length === 0) {
    throw new InputError(`no item has a prediction at every stage (there are ${sizes}). Give files of the same split.`);
  }

  const notices: string[] = [];
  const gaps: string[] = [];
  for (const { name, file, stamp, predictions, failures, matched } of given) {
    if (!isOwn && (isDelimited(file.label) || isDelimited(data.stamp.name))) checkDecimalMarks(matched, entries);
    const empty = predictions.filter(({ text }) => text.trim() === '').length;
    if (empty > predictions.length * MANY_EMPTY) {
      notices.push(
        `${stamp.name} has ${count(empty, 'empty answer')}, counted as wrong. If the model failed there, remove those rows.`,
      );
    }
    const twin = given.find((other) => other.stamp.sha256 === stamp.sha256)!;
    if (twin.name !== name) {
      notices.push(
        `"${twin.name}" and "${name}" have identical predictions on "${task.name}", so they say nothing about forgetting. Check the files.`,
      );
    }
    if (failures > 0)
      gaps.push(`${stamp.name} has ${count(failures, 'row')} with an "error". Those items count at no stage.`);
  }
  if (given.some(({ matched }) => matched.size > pool.length)) {
    gaps.push(
      `The stages answer different items of "${task.name}": ${sizes}. Only the ${count(pool.length, 'item')} that all answer are scored.`,
    );
  }
  const rows = entries.filter(isScorable).length;
  if (gaps.length === 0 && pool.length < Math.min(rows, task.limit ?? limit ?? Infinity)) {
    gaps.push(
      `The predictions answer only ${pool.length.toLocaleString('en')} of the ${count(rows, 'item')} of "${task.name}". ` +
        'If that is meant, give only those annotations, or set the study\'s "limit".',
    );
  }
  return { pool: pool.sort((a, b) => a - b), gaps, notices, byStage };
}

/** A hash of a stage's prompts, if its file has them. */
export async function setupOf(predictions?: readonly Prediction[]): Promise<{ prompts: string } | null> {
  const prompts = predictions?.map(({ prompt }) => prompt);
  return !prompts || prompts.includes(undefined) ? null : { prompts: await shortHash(prompts) };
}
