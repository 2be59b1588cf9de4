/** A task's rows, whether they lie in a file, on the Hub or in Ebbline itself. */
import type { Benchmark, Example, HubSource } from '../benchmarks/benchmark';
import { Row, UnscorableRow } from '../benchmarks/row';
import { openSplit, splitFiles, type Split } from '../data/datasets';
import type { Folder, Sources } from '../data/files';
import { passagesFile } from '../data/passages/passages';
import { datasetAddresses } from '../data/references';
import { readTable } from '../data/tables/table';
import { InputError, isInputError } from '../errors';
import { range } from '../numbers';
import { BUNDLED_PASSAGES, type Task } from '../study/study';
import { Memo } from './memo';
import type { DataStamp } from './task-record';

/** A row that cannot be scored has a fault in place of its example. */
export type Entry = { id: string; position: number } & ({ example: Example } | { fault: string });

export interface DataSet {
  stamp: DataStamp;
  notice?: string;
  read(positions: readonly number[]): Promise<Entry[]>;
}

/** Enough for every task of the paper in all three languages, with their shots. */
export const MEMO_CAPACITY = 64;

/** A user can mend their own rows, but not those on the Hub. */
function attempt(read: () => Example, isOnHub: boolean): { example: Example } | { fault: string } {
  try {
    return { example: read() };
  } catch (error) {
    if (error instanceof UnscorableRow || (isOnHub && isInputError(error))) return { fault: error.message };
    throw error;
  }
}

export class TaskData {
  private readonly files = new Memo<DataSet>(MEMO_CAPACITY);
  private readonly repositories = new Memo<Folder>(MEMO_CAPACITY);
  private readonly splits = new Memo<Split>(MEMO_CAPACITY);
  private readonly selections = new Memo<Row[]>(MEMO_CAPACITY);

  constructor(private readonly sources: Sources) {}

  /** Every row is read, sampled or not, so that a bad one shows before the run. */
  async fromFile(reference: string, benchmark: Benchmark, task: Task, isChat: boolean): Promise<DataSet> {
    const isBundled = reference === BUNDLED_PASSAGES;
    const file = await (isBundled ? passagesFile(task.language ?? 'en') : this.sources.file(reference));
    const sha256 = await file.sha256();
    return this.files.get([reference, sha256, { ...task, name: '', limit: 0, shots: 0 }, isChat], async () => {
      const table = await readTable(file, benchmark.layouts, benchmark.unnamedColumns);
      const rows = table.map(({ cells, place }) => new Row(cells, `${file.label}, ${place}`));
      const given = rows.map((row) => (row.has('id') ? row.text('id').trim() : ''));
      const areDistinct = !given.includes('') && new Set(given).size === rows.length;
      const entries = rows.map((row, position) => ({
        id: areDistinct ? given[position]! : String(position),
        position,
        ...attempt(() => benchmark.read(row, task, isChat), false),
      }));
      return {
        stamp: { name: isBundled ? file.label : reference, size: file.size, sha256, rows: rows.length },
        notice: isBundled ? 'The bundled passages are model-written, so their perplexity is a rough guide.' : undefined,
        read: async (positions) => positions.map((position) => entries[position]!),
      };
    });
  }

  /** Rows are fetched as they are asked for. Their ids are their positions, as in the harness's logs. */
  async fromHub(source: HubSource, split: string, benchmark: Benchmark, task: Task, isChat: boolean): Promise<DataSet> {
    const { config, select } = source;
    const folder = await this.folderWith(source, split);
    const opened = await this.splits.get([folder.label, config, split], () => openSplit(folder, config, split));
    const { name, size, sha256 } = opened;
    const rowsAt = async (positions: readonly number[]): Promise<Row[]> =>
      (await opened.rows(positions)).map(({ cells, place }) => new Row(cells, place));
    const selected =
      select &&
      (await this.selections.get([name, task.benchmark, task.language], async () =>
        select(await rowsAt(range(opened.length))),
      ));
    const rows = selected?.length ?? opened.length;
    if (rows === 0) throw new InputError(`${name}: it has no rows for this task.`);
    return {
      stamp: { name, size, sha256, rows, revision: folder.revision },
      notice: folder.warning,
      async read(positions) {
        const found = selected ? positions.map((position) => selected[position]!) : await rowsAt(positions);
        return positions.map((position, index) => ({
          id: String(position),
          position,
          ...attempt(() => benchmark.read(found[index]!, task, isChat), true),
        }));
      },
    };
  }

  /** Authors lay their files out as they like, but the Hub's own conversion always has one layout. */
  private async folderWith({ repository, config }: HubSource, split: string): Promise<Folder> {
    const open = (address: string): Promise<Folder> =>
      this.repositories.get(address, () => this.sources.folder(address));
    const [original, converted] = datasetAddresses(repository);
    const folder = await open(original);
    return splitFiles(folder, config, split).length > 0 ? folder : open(converted).catch(() => folder);
  }
}
