/** A benchmark's data set on the Hub. Its rows are fetched only as they are asked for. */
import type { HubSource } from '../benchmarks/benchmark';
import { benchmarkOf } from '../benchmarks/benchmarks';
import { Row } from '../benchmarks/row';
import { InputError, isInputError } from '../common/errors';
import { range } from '../common/numbers';
import { quotedList } from '../common/words';
import { openSplit, splitFiles, type Split } from '../data/datasets';
import { once, type Folder, type Sources } from '../data/files';
import { inParallel } from '../data/parallel';
import { datasetAddresses } from '../data/references';
import type { Task } from '../study/study';
import { entryOf, memoBySources, type DataSet, type Reader } from './data';

type Field = 'data' | 'shotData';

const repositories = memoBySources<Folder>();
const splits = memoBySources<Split>();
const selections = memoBySources<TaskRows>();

/** Any fault of a Hub source can be mended by giving a file, so its message says so. */
export function offerFile(error: unknown, task: Task, field: Field = 'data'): never {
  if (!isInputError(error)) throw error;
  const offer = `You can give the rows as a file instead: drop it on the page, or name it as the task's "${field}".`;
  const remedy = { ...error.remedy, task: task.name, ...(field === 'shotData' && { isForShots: true }) };
  throw new InputError(`${error.message} ${offer}`, remedy);
}

/** Predictions were made on the standard split, so a task that has some takes that and not the lite set. */
export function hubSource(task: Task, hasOutputs: boolean): HubSource {
  const { title, sources, splits } = benchmarkOf(task);
  const { language = 'en', split = hasOutputs ? 'full' : '' } = task;
  if (Object.hasOwn(sources, language)) return splits?.[split] ?? sources[language]!;
  const languages = Object.keys(sources);
  const others = languages.length > 0 ? ` in "${language}", only in ${quotedList(languages)}` : '';
  return offerFile(new InputError(`${title} has no public source${others}.`), task);
}

async function open(source: HubSource, sources: Sources): Promise<{ folder: Folder; table: Split }> {
  const { repository, formerly, config, split } = source;
  const folderAt = (address: string): Promise<Folder> =>
    repositories(sources).get(address, () => sources.folder(address));
  // Authors lay their files out as they like, but the Hub's own conversion always has one layout.
  async function folderOf(name: string): Promise<Folder> {
    const [original, converted] = datasetAddresses(name);
    const folder = await folderAt(original);
    return splitFiles(folder, config, split).length > 0 ? folder : folderAt(converted).catch(() => folder);
  }
  const folder = await folderOf(repository).catch((error: unknown) =>
    formerly ? folderOf(formerly).catch(() => Promise.reject(error)) : Promise.reject(error),
  );
  const table = await splits(sources).get([folder.label, config, split], () => openSplit(folder, config, split));
  return { folder, table };
}

async function imageTable(source: HubSource, sources: Sources): Promise<DataSet['images']> {
  const { name, sha256, length, rows, images } = (await open(source, sources)).table;
  const ids = await rows(range(length), ['id']);
  const positions = new Map(ids.map(({ cells }, position) => [String(cells.get('id')), position]));
  return images && { name, sha256, stored: images, positions };
}

interface TaskRows {
  length: number;
  groupSizes?: number[];
  at(positions: readonly number[]): Promise<Row[]>;
}

/** Where a record lists several questions, the footers count them, so only the groups of the wanted ones are read. */
function listedRows(
  counts: readonly { rows: number; values: number }[],
  rowsOfRecords: (positions: number[]) => Promise<Row[]>,
  name: string,
): TaskRows {
  let [records, length] = [0, 0];
  const groups = counts.map(({ rows, values }) => {
    const own = range(rows).map(() => records++);
    return { start: length, end: (length += values), read: once(() => rowsOfRecords(own)) };
  });
  async function rowAt(position: number): Promise<Row> {
    const { start, end, read } = groups.find((group) => position < group.end)!;
    const rows = await read();
    if (rows.length === end - start) return rows[position - start]!;
    throw new InputError(`${name}: a row group has other questions than its file counts.`);
  }
  return { length, groupSizes: counts.map(({ values }) => values), at: (positions) => inParallel(positions, rowAt) };
}

async function taskRows(source: HubSource, table: Split, { task, sources }: Reader): Promise<TaskRows> {
  const { name, length, images } = table;
  async function at(positions: readonly number[]): Promise<Row[]> {
    const found = await table.rows(positions, source.columns);
    return found.map(({ cells, place, storedImage }) => new Row(cells, place, storedImage));
  }
  const select = source.select ?? benchmarkOf(task).regroup;
  if (!select) return { length, at, groupSizes: source.imageTable ? undefined : images?.groupSizes };
  return selections(sources).get([name, task.benchmark, task.language], async () => {
    const counts = source.listColumn && table.countsOf?.(source.listColumn);
    if (counts) return listedRows(counts, async (records) => select(await at(records)), name);
    const selected = select(await at(range(length)));
    return { length: selected.length, at: async (positions) => positions.map((position) => selected[position]!) };
  });
}

/** `field` is the task's setting that could name a file in place of these rows. */
export async function hubData(source: HubSource, reader: Reader, field: Field): Promise<DataSet> {
  const { task, sources } = reader;
  const fail = (error: unknown): never => offerFile(error, task, field);
  const { folder, table } = await open(source, sources).catch(fail);
  const { name, size, sha256, images } = table;
  const { length: rows, at, groupSizes } = await taskRows(source, table, reader).catch(fail);
  if (rows === 0) fail(new InputError(`${name}: it has no rows for this task.`));
  return {
    stamp: { name, size, sha256, rows, revision: folder.revision },
    notice: folder.warning,
    split: source.description,
    caveat: source.caveat,
    images: source.imageTable
      ? await imageTable(source.imageTable, sources).catch(fail)
      : images && { name, sha256, stored: images },
    groupSizes,
    async read(positions) {
      const found = await at(positions).catch(fail);
      return found.map((row, index) => entryOf(row, positions[index]!, reader, true));
    },
  };
}
