/** From a task's data file to its items. Every row is read, sampled or not, so that a bad one shows before the run. */
import type { Example, Item } from '../benchmarks/benchmark';
import { BENCHMARKS } from '../benchmarks/benchmarks';
import { Row } from '../benchmarks/row';
import { fullRequests, preambleFor } from '../benchmarks/shots';
import type { Sources } from '../data/files';
import { sampleRows } from '../data/sample';
import { readTable } from '../data/tables/table';
import { InputError } from '../errors';
import type { ChatTemplate } from '../requests/chat';
import type { Request } from '../requests/requests';
import { requestKey } from '../store/responses';
import type { Study, Task } from '../study/study';
import { count } from '../words';
import type { TaskItems, TaskProvenance } from './task-record';

export interface PreparedTask extends TaskItems {
  provenance: TaskProvenance;
  /** By item: the key of each of its requests. */
  keys: string[][];
  /** Each distinct request, by its key. */
  requests: Map<string, Request>;
}

interface DataSet {
  stamp: TaskProvenance['data'];
  ids: string[];
  examples: Example[];
}

async function readDataSet(reference: string, task: Task, sources: Sources): Promise<DataSet> {
  const benchmark = BENCHMARKS[task.benchmark]!;
  const file = await sources.file(reference);
  const rows = (await readTable(file, benchmark.layouts)).map(
    ({ cells, place }) => new Row(cells, `${file.label}, ${place}`),
  );
  const given = rows.map((row) => (row.has('id') ? row.text('id').trim() : ''));
  const areDistinct = !given.includes('') && new Set(given).size === rows.length;
  return {
    stamp: { name: reference, size: file.size, sha256: await file.sha256(), rows: rows.length },
    ids: areDistinct ? given : rows.map((_, position) => String(position)),
    examples: rows.map((row) => benchmark.read(row, task)),
  };
}

export function shotsOf(task: Task): number {
  return task.shots ?? BENCHMARKS[task.benchmark]!.defaultShots(task.language);
}

export async function prepareTask(
  task: Task,
  study: Study,
  sources: Sources,
  chat?: ChatTemplate,
): Promise<PreparedTask> {
  const shots = shotsOf(task);
  const data = await readDataSet(task.data, task, sources);
  const shotData = task.shotData === undefined ? undefined : await readDataSet(task.shotData, task, sources);
  const pool = shotData ?? data;

  const preambles = new Map<string, number>();
  const items = sampleRows(data.examples.length, task.limit ?? study.limit, study.seed).map((row): Item => {
    const example = data.examples[row]!;
    const preamble = preambleFor(example, pool.examples, shots);
    if (preamble === undefined) {
      throw new InputError(
        `${pool.stamp.name}: task "${task.name}" takes ${count(shots, 'shot')} besides the item itself, and the file ` +
          `has only ${count(pool.examples.length, 'row')}. Lower "shots", or give "shotData" more rows.`,
      );
    }
    if (!preambles.has(preamble)) preambles.set(preamble, preambles.size);
    return {
      id: data.ids[row]!,
      preamble: preambles.get(preamble)!,
      requests: example.requests,
      target: example.target,
    };
  });

  const texts = [...preambles.keys()];
  const asked = items.map((item) => fullRequests(item, texts));
  const keys = await Promise.all(asked.map((requests) => Promise.all(requests.map(requestKey))));
  return {
    preambles: texts,
    items,
    provenance: { data: data.stamp, shotData: shotData?.stamp, shots },
    keys,
    requests: new Map(
      asked.flatMap((requests, item) => requests.map((request, index) => [keys[item]![index]!, request])),
    ),
  };
}
