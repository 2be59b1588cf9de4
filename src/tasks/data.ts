/** A task's rows, whether they lie in a file, on the Hub or in Ebbline itself. */
import type { Benchmark, Example, HubSource } from '../benchmarks/benchmark';
import { Row, UnscorableRow } from '../benchmarks/row';
import { openSplit, splitFiles, type Split } from '../data/datasets';
import type { Folder, SourceFile, Sources } from '../data/files';
import { passagesFile } from '../data/passages/passages';
import { datasetAddresses } from '../data/references';
import type { StoredImages } from '../data/tables/columns';
import { isParquet } from '../data/tables/formats';
import { openParquet } from '../data/tables/parquet';
import { checkTable } from '../data/tables/table';
import { InputError, isInputError } from '../common/errors';
import { Memo } from '../common/memo';
import { range } from '../common/numbers';
import { BUNDLED_PASSAGES, isPerplexity, type Task } from '../study/study';
import type { DataStamp } from './record';
import { ofOneSplit, rowsOf, withQuestions } from './rows';

/** A row that cannot be scored has a fault in place of its example. */
export type Entry = Scorable | (Place & { fault: string });

interface Place {
  id: string;
  /** Otherwise its id is its position. */
  hasOwnId: boolean;
  position: number;
  storedImage?: number;
}

export interface Scorable extends Place {
  example: Example;
}

export const isScorable = (entry: Entry): entry is Scorable => 'example' in entry;

export interface DataSet {
  stamp: DataStamp;
  notice?: string;
  split?: string;
  caveat?: string;
  /** Where the rows have ids that cannot serve. */
  repeatedId?: string;
  /** Where parquet holds the images. `positions` is by an image's id, where they have a table of their own. */
  images?: { name: string; sha256: string; stored: StoredImages; positions?: Map<string, number> };
  read(positions: readonly number[]): Promise<Entry[]>;
}

export const allEntries = (data: DataSet): Promise<Entry[]> => data.read(range(data.stamp.rows));

/** Enough for every task of the paper in all three languages, with their shots. */
export const MEMO_CAPACITY = 64;

/** A file's raw rows are needed only until its examples are read. */
const KEPT_TABLES = 8;

interface FileRows {
  rows: Row[];
  split?: string;
  stored?: StoredImages;
}

interface ParsedFile {
  file: SourceFile;
  sha256: string;
  /** All that decides its rows. */
  inputs: unknown[];
  read(): Promise<FileRows>;
}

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
  private readonly tables = new Memo<FileRows>(KEPT_TABLES);
  private readonly imageFinds = new Memo<boolean>(MEMO_CAPACITY);
  private readonly repositories = new Memo<Folder>(MEMO_CAPACITY);
  private readonly splits = new Memo<Split>(MEMO_CAPACITY);
  private readonly selections = new Memo<Row[]>(MEMO_CAPACITY);

  constructor(private readonly sources: Sources) {}

  /** The rows do not depend on the prompts' form, which may depend on whether they have images. */
  private async parse(reference: string, benchmark: Benchmark, task: Task): Promise<ParsedFile> {
    const file = await (reference === BUNDLED_PASSAGES
      ? passagesFile(task.language ?? 'en')
      : this.sources.file(reference));
    const questions = task.questions === undefined ? undefined : await this.sources.file(task.questions);
    for (const table of questions ? [file, questions] : [file]) await checkTable(table);
    const sha256 = await file.sha256();
    const inputs = [reference, sha256, await questions?.sha256(), task.benchmark, task.split];
    const read = (): Promise<FileRows> =>
      this.tables.get(inputs, async () => {
        const all = await rowsOf(file, benchmark);
        const { rows: records, split } = ofOneSplit(all, benchmark, task);
        const joined = questions ? await withQuestions(records, questions) : records;
        const stored = isParquet(file.label) ? (await openParquet(file)).images : undefined;
        return { rows: benchmark.regroup?.(joined) ?? joined, split, stored };
      });
    return { file, sha256, inputs, read };
  }

  async hasImages(reference: string, benchmark: Benchmark, task: Task): Promise<boolean> {
    const { inputs, read } = await this.parse(reference, benchmark, task);
    return this.imageFinds.get(inputs, async () => (await read()).rows.some((row) => row.hasImage));
  }

  /** Every row is read, sampled or not, so that a bad one shows before the run. */
  async fromFile(reference: string, benchmark: Benchmark, task: Task, isChat: boolean): Promise<DataSet> {
    const isBundled = reference === BUNDLED_PASSAGES;
    const { file, sha256, inputs, read } = await this.parse(reference, benchmark, task);
    return this.files.get([inputs, { ...task, name: '', limit: 0, shots: 0 }, isChat], async () => {
      const { rows, split, stored } = await read();
      const pictured = benchmark.imageFiles || isPerplexity(task) ? undefined : rows.find((row) => row.hasImage);
      pictured?.fail(
        `it has an image, which ${benchmark.title} cannot show to the model. Use the benchmark "question_answer", or remove the column.`,
      );
      const outcomes = rows.map((row) => attempt(() => benchmark.read(row, task, isChat), false));
      const given = outcomes.map(
        (outcome, position) =>
          ('example' in outcome && outcome.example.id) || rows[position]!.firstOf('id', 'question_id'),
      );
      const hasOwnId = !given.includes(undefined) && new Set(given).size === rows.length;
      const entries = outcomes.map((outcome, position) => ({
        id: hasOwnId ? given[position]! : String(position),
        hasOwnId,
        position,
        storedImage: rows[position]!.storedImage,
        ...outcome,
      }));
      return {
        repeatedId:
          hasOwnId || given.includes(undefined)
            ? undefined
            : given.toSorted().find((id, index, all) => id === all[index - 1]),
        split: split && `its ${split} rows`,
        images: stored && { name: reference, sha256, stored },
        stamp: { name: isBundled ? file.label : reference, size: file.size, sha256, rows: rows.length },
        notice: isBundled ? 'The bundled passages are model-written, so their perplexity is a rough guide.' : undefined,
        read: async (positions) => positions.map((position) => entries[position]!),
      };
    });
  }

  /** Rows are fetched as they are asked for. With no official id, a row's id is its position, as in the harness's logs. */
  async fromHub(source: HubSource, split: string, benchmark: Benchmark, task: Task, isChat: boolean): Promise<DataSet> {
    const select = source.select ?? benchmark.regroup;
    const { folder, opened } = await this.open(source, split);
    const { name, size, sha256 } = opened;
    const rowsAt = async (positions: readonly number[]): Promise<Row[]> =>
      (await opened.rows(positions, source.columns)).map(
        ({ cells, place, storedImage }) => new Row(cells, place, storedImage),
      );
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
      split: source.description,
      caveat: source.caveat,
      images: source.imageTable
        ? await this.imageTable(source.imageTable)
        : opened.images && { name, sha256, stored: opened.images },
      async read(positions) {
        const found = selected ? positions.map((position) => selected[position]!) : await rowsAt(positions);
        return found.map((row, index) => {
          const [position, outcome] = [positions[index]!, attempt(() => benchmark.read(row, task, isChat), true)];
          const id = 'example' in outcome ? outcome.example.id : undefined;
          return {
            id: id ?? String(position),
            hasOwnId: id !== undefined,
            position,
            storedImage: row.storedImage,
            ...outcome,
          };
        });
      },
    };
  }

  private async open(source: HubSource, split: string): Promise<{ folder: Folder; opened: Split }> {
    const { config, formerly } = source;
    const folder = await this.folderWith(source, split).catch(async (error: unknown) => {
      const moved =
        formerly && (await this.folderWith({ ...source, repository: formerly }, split).catch(() => undefined));
      return moved || Promise.reject(error);
    });
    return {
      folder,
      opened: await this.splits.get([folder.label, config, split], () => openSplit(folder, config, split)),
    };
  }

  private async imageTable(source: HubSource): Promise<DataSet['images']> {
    const { name, sha256, length, rows, images } = (await this.open(source, source.split)).opened;
    const ids = (await rows(range(length), ['id'])).map(
      ({ cells }, position) => [String(cells.get('id')), position] as const,
    );
    return images && { name, sha256, stored: images, positions: new Map(ids) };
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
