/** A benchmark's data set on the Hub. Its rows are fetched only as they are asked for. */
import type { HubSource } from '../benchmarks/benchmark';
import { benchmarkOf } from '../benchmarks/benchmarks';
import { Row } from '../benchmarks/row';
import { InputError, isInputError } from '../common/errors';
import { range } from '../common/numbers';
import { quotedList } from '../common/words';
import { openSplit, splitFiles, type Split } from '../data/datasets';
import type { Folder, Sources } from '../data/files';
import { datasetAddresses } from '../data/references';
import type { Task } from '../study/study';
import { entryOf, memoBySources, type DataSet, type Reader } from './data';

type Field = 'data' | 'shotData';

const repositories = memoBySources<Folder>();
const splits = memoBySources<Split>();
const selections = memoBySources<Row[]>();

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

/** `field` is the task's setting that could name a file in place of these rows. */
export async function hubData(source: HubSource, reader: Reader, field: Field): Promise<DataSet> {
  const { task, sources } = reader;
  const fail = (error: unknown): never => offerFile(error, task, field);
  const { folder, table } = await open(source, sources).catch(fail);
  const { name, size, sha256, length, images } = table;
  async function rowsAt(positions: readonly number[]): Promise<Row[]> {
    const found = await table.rows(positions, source.columns);
    return found.map(({ cells, place, storedImage }) => new Row(cells, place, storedImage));
  }
  const select = source.select ?? benchmarkOf(task).regroup;
  const selectRows = async (): Promise<Row[]> => select!(await rowsAt(range(length)));
  const selected =
    select && (await selections(sources).get([name, task.benchmark, task.language], selectRows).catch(fail));
  const rows = selected?.length ?? length;
  if (rows === 0) fail(new InputError(`${name}: it has no rows for this task.`));
  return {
    stamp: { name, size, sha256, rows, revision: folder.revision },
    notice: folder.warning,
    split: source.description,
    caveat: source.caveat,
    images: source.imageTable
      ? await imageTable(source.imageTable, sources).catch(fail)
      : images && { name, sha256, stored: images },
    async read(positions) {
      const found = selected ? positions.map((position) => selected[position]!) : await rowsAt(positions).catch(fail);
      return found.map((row, index) => entryOf(row, positions[index]!, reader, true));
    },
  };
}
