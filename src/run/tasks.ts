/** From a task to its items: the rows of its sample, each with its shots and the keys of its requests. */
import type { Benchmark, HubSource, Item, ShotDraw } from '../benchmarks/benchmark';
import { BENCHMARKS } from '../benchmarks/benchmarks';
import { chatPrompter, fullRequests, plainPrompt } from '../benchmarks/prompts';
import type { Sources } from '../data/files';
import { sampleRows } from '../data/sample';
import { InputError, isInputError, located } from '../errors';
import type { ChatTemplate } from '../requests/chat';
import type { Request } from '../requests/requests';
import { requestKey } from '../store/responses';
import { isPerplexity, type Study, type Task } from '../study/study';
import { count, quotedList } from '../words';
import { Memo } from './memo';
import { MEMO_CAPACITY, TaskData, type DataSet } from './task-data';
import type { TaskItems, TaskProvenance } from './task-record';
import { shotsFor } from './task-shots';

export interface PreparedTask extends TaskItems {
  provenance: TaskProvenance;
  /** By item: the key of each of its requests. */
  keys: string[][];
  /** Each distinct request, by its key. */
  requests: Map<string, Request>;
}

interface DataSets {
  data: DataSet;
  shotData?: DataSet;
}

/** What was read and prepared through each `Sources`. A caller that plans again and again keeps one. */
const memories = new WeakMap<Sources, { rows: TaskData; prepared: Memo<PreparedTask> }>();

export function shotsOf(task: Task): number {
  return task.shots ?? BENCHMARKS[task.benchmark]!.defaultShots(task.language);
}

function hubSource({ title, sources }: Benchmark, { language = 'en' }: Task): HubSource {
  if (Object.hasOwn(sources, language)) return sources[language]!;
  const languages = Object.keys(sources);
  const others = languages.length > 0 ? ` in "${language}", only in ${quotedList(languages)}` : '';
  throw new InputError(`${title} has no public source${others}.`);
}

/** Any fault of a Hub source has one more mend: a file. */
async function offeringFile<T>(task: Task, field: 'data' | 'shotData', work: () => Promise<T>): Promise<T> {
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

async function openData(task: Task, rows: TaskData, isChat: boolean): Promise<DataSets> {
  const benchmark = BENCHMARKS[task.benchmark]!;
  const fromFile = (reference: string): Promise<DataSet> => rows.fromFile(reference, benchmark, task, isChat);
  const given = async (): Promise<DataSet | undefined> =>
    task.shotData === undefined ? undefined : fromFile(task.shotData);
  if (task.data !== undefined) return { data: await fromFile(task.data), shotData: await given() };

  const source = await offeringFile(task, 'data', async () => hubSource(benchmark, task));
  const fromHub = (split: string, field: 'data' | 'shotData'): Promise<DataSet> =>
    offeringFile(task, field, async () => {
      const set = await rows.fromHub(source, split, benchmark, task, isChat);
      return { ...set, read: (positions) => offeringFile(task, field, () => set.read(positions)) };
    });
  const data = await fromHub(source.split, 'data');
  const shotSplit = shotsOf(task) > 0 ? source.shotSplit : undefined;
  return { data, shotData: (await given()) ?? (shotSplit ? await fromHub(shotSplit, 'shotData') : undefined) };
}

function drawOf(task: Task, study: Study, { data, shotData = data }: DataSets): ShotDraw {
  if (study.shotOrder !== 'harness') return 'first';
  const sharesRows = shotData.stamp.sha256 === data.stamp.sha256;
  return BENCHMARKS[task.benchmark]!.shotDraw?.(task.language) ?? (sharesRows ? 'spare' : 'exact');
}

/** A fault without its mend, which is the second sentence. */
const causeOf = (fault: string): string => fault.split(/(?<=\.) (?=[A-Z])/)[0]!;

async function buildTask(task: Task, study: Study, sets: DataSets, chat?: ChatTemplate): Promise<PreparedTask> {
  const { data, shotData } = sets;
  const entries = await data.read(sampleRows(data.stamp.rows, task.limit ?? study.limit, study.seed));
  const scored = entries.filter((entry) => 'example' in entry);
  const faults = entries.flatMap((entry) => ('fault' in entry ? entry.fault : []));
  if (scored.length === 0) {
    if (task.data !== undefined) throw new InputError(faults[0]!);
    await offeringFile(task, 'data', () => Promise.reject(new InputError(causeOf(faults[0]!))));
  }

  const shots = shotsOf(task);
  const chosen = await shotsFor(scored, shotData ?? data, shots, drawOf(task, study, sets));
  const prompter = chat ? chatPrompter(chat) : plainPrompt;
  const prompts = scored.map(({ example }, item) => prompter(example, chosen[item]!));
  const preambles = [...new Set(prompts.map(({ preamble }) => preamble))];
  const places = new Map(preambles.map((preamble, place) => [preamble, place]));
  const items = scored.map(({ id, example: { target } }, item): Item => {
    const { preamble, requests } = prompts[item]!;
    return { id, preamble: places.get(preamble)!, requests, target };
  });

  const notices = [
    ...new Set([data.notice, shotData?.notice]),
    faults.length > 0 &&
      `Task "${task.name}" leaves out ${count(faults.length, 'row')} that cannot be scored. ` +
        `The first is ${causeOf(faults[0]!)}`,
    prompts.some(({ lostHeader }) => lostHeader) &&
      `The chat template takes no system message, so task "${task.name}" goes without its header, as in the harness.`,
  ].filter((notice) => typeof notice === 'string');

  const asked = items.map((item) => fullRequests(item, preambles));
  const keys = await Promise.all(asked.map((requests) => Promise.all(requests.map(requestKey))));
  return {
    preambles,
    items,
    provenance: {
      data: data.stamp,
      shotData: shotData?.stamp,
      shots,
      defaultShots: BENCHMARKS[task.benchmark]!.defaultShots(task.language),
      ...(notices.length > 0 && { notices }),
    },
    keys,
    requests: new Map(
      asked.flatMap((requests, item) => requests.map((request, index) => [keys[item]![index]!, request])),
    ),
  };
}

/** The result is shared between calls, and must not be changed. Documents are never put in a chat template. */
export function prepareTask(task: Task, study: Study, sources: Sources, chat?: ChatTemplate): Promise<PreparedTask> {
  if (!memories.has(sources)) memories.set(sources, { rows: new TaskData(sources), prepared: new Memo(MEMO_CAPACITY) });
  const { rows, prepared } = memories.get(sources)!;
  const template = isPerplexity(task) ? undefined : chat;
  return located(`Task "${task.name}"`, async () => {
    const sets = await openData(task, rows, template !== undefined);
    const inputs = [task, study.limit, study.seed, study.shotOrder, template, sets.data.stamp, sets.shotData?.stamp];
    return prepared.get(inputs, () => buildTask(task, study, sets, template));
  });
}
