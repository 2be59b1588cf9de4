/** The answers of the stages that give `outputs` in place of a model. */
import { BENCHMARKS } from '../../benchmarks/benchmarks';
import { stampOf, type FileStamp, type SourceFile, type Sources } from '../../data/files';
import { isDelimited } from '../../data/tables/formats';
import { checkTable } from '../../data/tables/table';
import { InputError } from '../../common/errors';
import { shortHash } from '../../common/hash';
import type { Study, Task } from '../../study/study';
import { count, list } from '../../common/words';
import { allEntries, isScorable, type DataSet, type Entry, type Scorable } from '../data';
import { Matcher } from './matching';
import { readPredictions, type Prediction } from './predictions';

const MANY_EMPTY = 0.02;

export interface OutputFile {
  file: SourceFile;
  stamp: FileStamp;
}

export interface TaskOutputs {
  /** The rows that every file answers, in order. Only these are scored, so that stages stay paired. */
  pool: number[];
  notices: string[];
  /** Sentences on the items that some stage did not answer. */
  gaps: string[];
  promptOf(position: number): string | undefined;
  /** By stage and item. */
  answersFor(items: readonly Scorable[]): (string[] | undefined)[];
  /** By stage: a hash of its prompts, where its file has them. */
  setupsFor(items: readonly Scorable[]): Promise<({ prompts: string } | null)[]>;
}

export function openOutputs(references: (string | undefined)[], sources: Sources): Promise<(OutputFile | undefined)[]> {
  return Promise.all(
    references.map(async (name) => {
      if (name === undefined) return undefined;
      const file = await sources.file(name);
      await checkTable(file);
      return { file, stamp: await stampOf(file, name) };
    }),
  );
}

/** The first answer such as 1,5 whose reference has 1.5, or the other way round. The model or a spreadsheet may have written it. */
function withOtherDecimalMark(matched: Map<number, Prediction>, entries: readonly Entry[]): Prediction | undefined {
  return [...matched].find(([position, { text }]) => {
    const entry = entries[position]!;
    if (!/^-?\d+[.,]\d+$/.test(text) || !isScorable(entry) || !('answers' in entry.example.target)) return false;
    const { answers } = entry.example.target;
    return !answers.includes(text) && answers.includes(text.replace(/[.,]/, (mark) => (mark === ',' ? '.' : ',')));
  })?.[1];
}

export async function readOutputs(
  task: Task,
  { stages, limit }: Study,
  data: DataSet,
  files: readonly (OutputFile | undefined)[],
): Promise<TaskOutputs | undefined> {
  if (!files.some(Boolean)) return undefined;
  if (!BENCHMARKS[task.benchmark]!.isGenerated) {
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
  const matcher = new Matcher(entries, data.stamp.name);
  const read = await Promise.all(files.map((entry) => entry && readPredictions(entry.file)));
  const matched = read.map((own) => own && matcher.match(own.predictions));
  const given = matched.filter((own) => own !== undefined);
  const pool = [...given[0]!.keys()]
    .filter((position) => given.every((own) => own.has(position)))
    .sort((a, b) => a - b);

  const sizes = list(
    stages.flatMap(({ name }, stage) => (matched[stage] ? `${matched[stage].size} at "${name}"` : [])),
  );
  if (pool.length === 0) {
    throw new InputError(`no item has a prediction at every stage (there are ${sizes}). Give files of the same split.`);
  }
  const notices = files.flatMap((entry, stage) => {
    const { predictions = [] } = read[stage] ?? {};
    const empty = predictions.filter(({ text }) => text.trim() === '').length;
    const twin = files.findIndex((other) => other && other.stamp.sha256 === entry?.stamp.sha256);
    const isSheet = entry && (isDelimited(entry.file.label) || isDelimited(data.stamp.name));
    const remarked = isSheet ? withOtherDecimalMark(matched[stage]!, entries) : undefined;
    if (remarked && !BENCHMARKS[task.benchmark]!.isOwn) {
      throw new InputError(
        `${remarked.place}: the answer "${remarked.text}" has another decimal mark than its reference. If a spreadsheet ` +
          'rewrote the numbers, save that column as text. If the model wrote it so, give the files as JSON lines.',
      );
    }
    return [
      empty > predictions.length * MANY_EMPTY &&
        `${entry!.stamp.name} has ${count(empty, 'empty answer')}, counted as wrong. If the model failed there, remove those rows.`,
      twin >= 0 &&
        twin < stage &&
        `"${stages[twin]!.name}" and "${stages[stage]!.name}" have identical predictions on "${task.name}", so they say nothing about forgetting. Check the files.`,
    ];
  });
  const gaps = files.flatMap((entry, stage) => {
    const { failures = 0 } = read[stage] ?? {};
    return failures > 0
      ? `${entry!.stamp.name} has ${count(failures, 'row')} with an "error". Those items count at no stage.`
      : [];
  });
  if (given.some(({ size }) => size > pool.length)) {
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
  return {
    pool,
    gaps,
    notices: notices.filter((notice) => notice !== false),
    promptOf: (position) => given[0]!.get(position)!.prompt,
    answersFor: (items) => matched.map((own) => own && items.map(({ position }) => own.get(position)!.text)),
    setupsFor: (items) =>
      Promise.all(
        matched.map(async (own) => {
          const prompts = items.map(({ position }) => own?.get(position)!.prompt);
          return prompts.includes(undefined) ? null : { prompts: await shortHash(prompts) };
        }),
      ),
  };
}
