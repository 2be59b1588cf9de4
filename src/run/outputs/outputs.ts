/** The answers of the stages that give `outputs` in place of a model. */
import { BENCHMARKS } from '../../benchmarks/benchmarks';
import type { FileStamp, SourceFile, Sources } from '../../data/files';
import { InputError } from '../../errors';
import { sha256 } from '../../hash';
import type { Study, Task } from '../../study/study';
import { count, list } from '../../words';
import { allEntries, type DataSet, type Scorable } from '../task-data';
import { Matcher } from './matching';
import { readPredictions } from './predictions';

export interface OutputFile {
  file: SourceFile;
  stamp: FileStamp;
}

export interface TaskOutputs {
  /** The rows that every file answers, in order. Only these are scored, so that stages stay paired. */
  pool: number[];
  notice?: string;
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
      return { file, stamp: { name, size: file.size, sha256: await file.sha256() } };
    }),
  );
}

export async function readOutputs(
  task: Task,
  { stages }: Study,
  data: DataSet,
  files: readonly (OutputFile | undefined)[],
): Promise<TaskOutputs | undefined> {
  if (!files.some(Boolean)) return undefined;
  if (!BENCHMARKS[task.benchmark]!.isGenerated) {
    throw new InputError(
      'it is scored by likelihoods, which "outputs" lack. Give the harness\'s logs to "ebbline report".',
    );
  }
  const matcher = new Matcher(await allEntries(data), data.stamp.name);
  const read = await Promise.all(files.map((entry) => entry && readPredictions(entry.file)));
  const matched = read.map((predictions) => predictions && matcher.match(predictions));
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
  return {
    pool,
    notice: given.some(({ size }) => size > pool.length)
      ? `The stages answer different items of "${task.name}": ${sizes}. Only the ${count(pool.length, 'item')} that all answer are scored.`
      : undefined,
    promptOf: (position) => given[0]!.get(position)!.prompt,
    answersFor: (items) => matched.map((own) => own && items.map(({ position }) => own.get(position)!.text)),
    setupsFor: (items) =>
      Promise.all(
        matched.map(async (own) => {
          const prompts = items.map(({ position }) => own?.get(position)!.prompt);
          return prompts.includes(undefined) ? null : { prompts: (await sha256(JSON.stringify(prompts))).slice(0, 16) };
        }),
      ),
  };
}
