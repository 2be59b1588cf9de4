/** Where a task's rows and shots come from, and whether its settings fit its benchmark. */
import type { Benchmark, HubSource } from '../benchmarks/benchmark';
import { BENCHMARKS } from '../benchmarks/benchmarks';
import { InputError, isInputError, suggest } from '../common/errors';
import type { Task } from '../study/study';
import { quotedList } from '../common/words';
import type { DataSet, TaskData } from './data';

export interface DataSets {
  data: DataSet;
  shotData?: DataSet;
}

export function shotsOf(task: Task): number {
  return task.shots ?? BENCHMARKS[task.benchmark]!.defaultShots(task.language);
}

export function checkSettings(task: Task): void {
  const { title, scorers, splits = {}, imageFiles, takesQuestions } = BENCHMARKS[task.benchmark]!;
  const fits = {
    scorer: scorers,
    images: imageFiles,
    split: BENCHMARKS[task.benchmark]!.splits,
    questions: takesQuestions,
  };
  const unfit = (Object.keys(fits) as (keyof typeof fits)[]).find((field) => task[field] !== undefined && !fits[field]);
  if (unfit) throw new InputError(`${title} takes no "${unfit}". Remove the field.`);
  if (task.scorer !== undefined && !Object.hasOwn(scorers!, task.scorer)) {
    throw new InputError(`${title} has no scorer "${task.scorer}". ${suggest(task.scorer, Object.keys(scorers!))}`);
  }
  if (task.data === undefined && task.split !== undefined && !Object.hasOwn(splits, task.split)) {
    throw new InputError(`${title} has no split "${task.split}". ${suggest(task.split, Object.keys(splits))}`);
  }
}

/** Predictions were made on the standard split. */
function hubSource({ title, sources, splits }: Benchmark, task: Task, hasOutputs: boolean): HubSource {
  const { language = 'en', split = hasOutputs ? 'full' : '' } = task;
  if (Object.hasOwn(sources, language)) return splits?.[split] ?? sources[language]!;
  const languages = Object.keys(sources);
  const others = languages.length > 0 ? ` in "${language}", only in ${quotedList(languages)}` : '';
  throw new InputError(`${title} has no public source${others}.`);
}

/** Any fault of a Hub source has one more mend: a file. */
export async function offeringFile<T>(task: Task, field: 'data' | 'shotData', work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!isInputError(error)) throw error;
    const offer = `You can give the rows as a file instead: drop it on the page, or name it as the task's "${field}".`;
    throw new InputError(`${error.message} ${offer}`, {
      ...error.remedy,
      task: task.name,
      ...(field === 'shotData' && { isForShots: true }),
    });
  }
}

export async function openData(task: Task, rows: TaskData, isChat: boolean, hasOutputs: boolean): Promise<DataSets> {
  const benchmark = BENCHMARKS[task.benchmark]!;
  const fromFile = (reference: string): Promise<DataSet> => rows.fromFile(reference, benchmark, task, isChat);
  const given = async (): Promise<DataSet | undefined> =>
    task.shotData === undefined ? undefined : fromFile(task.shotData);
  if (task.data !== undefined) return { data: await fromFile(task.data), shotData: await given() };

  const source = await offeringFile(task, 'data', async () => hubSource(benchmark, task, hasOutputs));
  const fromHub = (split: string, field: 'data' | 'shotData'): Promise<DataSet> =>
    offeringFile(task, field, async () => {
      const set = await rows.fromHub(source, split, benchmark, task, isChat);
      return { ...set, read: (positions) => offeringFile(task, field, () => set.read(positions)) };
    });
  const data = await fromHub(source.split, 'data');
  const shotSplit = shotsOf(task) > 0 ? source.shotSplit : undefined;
  return { data, shotData: (await given()) ?? (shotSplit ? await fromHub(shotSplit, 'shotData') : undefined) };
}
