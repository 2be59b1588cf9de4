/** A task's data set: its rows, each read by the task's benchmark. This file opens files, and hub.ts opens the Hub. */
import type { Example } from '../benchmarks/benchmark';
import { benchmarkOf } from '../benchmarks/benchmarks';
import { Row, UnscorableRow } from '../benchmarks/row';
import { InputError, isInputError } from '../common/errors';
import { Memo } from '../common/memo';
import { range } from '../common/numbers';
import { quotedList } from '../common/words';
import { everydayFile } from '../data/everyday/everyday';
import type { SourceFile, Sources } from '../data/files';
import { passagesFile } from '../data/passages/passages';
import type { StoredImages, TableRow } from '../data/tables/columns';
import { checkTable, openColumns, readTable } from '../data/tables/table';
import { BUNDLED_PASSAGES, EVERYDAY_ITEMS, isBundled, isPerplexity, type Task } from '../study/study';
import type { DataStamp } from './record';

/** What reading a task's rows depends on. */
export interface Reader {
  task: Task;
  sources: Sources;
  /** The prompts will go into a chat template. */
  isChat?: boolean;
}

interface Place {
  position: number;
  /** The id that the data gives the row, if any. */
  ownId?: string;
  storedImage?: number;
}

export type Scorable = Place & { example: Example };
/** A row that cannot be scored has a fault in place of its example. */
export type Entry = Scorable | (Place & { fault: string });

export const isScorable = (entry: Entry): entry is Scorable => 'example' in entry;

/** A row with no id of its own goes by its position, as in the harness's logs. */
export const idOf = ({ ownId, position }: Entry): string => ownId ?? String(position);

export interface DataSet {
  stamp: DataStamp;
  /** The hash of the second file, where the questions have one of their own. */
  questionsHash?: string;
  notice?: string;
  split?: string;
  caveat?: string;
  /** An id that two rows share. Predictions cannot be matched to such rows. */
  repeatedId?: string;
  /** The images that the table holds. Where they have a table of their own, `positions` finds one by its id. */
  images?: { name: string; sha256: string; stored: StoredImages; positions?: Map<string, number> };
  /** How many of the rows each row group of images has, where that is known without reading them. */
  groupSizes?: number[];
  read(positions: readonly number[]): Promise<Entry[]>;
}

export const allEntries = (data: DataSet): Promise<Entry[]> => data.read(range(data.stamp.rows));

/** This is enough for every task of the paper in all three languages, with their shots. */
export const MEMO_CAPACITY = 64;

/** The page plans again on every edit, so slow steps keep their results for as long as the `Sources` lives. */
export function memoBySources<T>(capacity = MEMO_CAPACITY): (sources: Sources) => Memo<T> {
  const memos = new WeakMap<Sources, Memo<T>>();
  return (sources) => memos.get(sources) ?? memos.set(sources, new Memo(capacity)).get(sources)!;
}

/** A user can mend a bad row in their own file, so it stops the run. A bad row on the Hub is only left out. */
export function entryOf(row: Row, position: number, { task, isChat = false }: Reader, isOnHub = false): Entry {
  try {
    const example = benchmarkOf(task).read(row, task, isChat);
    return { position, ownId: example.id, storedImage: row.storedImage, example };
  } catch (error) {
    if (error instanceof UnscorableRow || (isOnHub && isInputError(error))) return { position, fault: error.message };
    throw error;
  }
}

export const QUESTIONS_LAYOUT = ['question_id', 'question'];

export const rowsOf = (table: readonly TableRow[], { label }: SourceFile): Row[] =>
  table.map(({ cells, place, storedImage }) => new Row(cells, `${label}, ${place}`, storedImage));

/** OCR-VQA numbers its splits. */
const SPLIT_NAMES = new Map(Object.entries({ 1: 'train', 2: 'validation', 3: 'test', val: 'validation' }));
const splitName = (name: string): string => SPLIT_NAMES.get(name.toLowerCase()) ?? name.toLowerCase();

/** The official files of some vision benchmarks hold the training rows too. */
function ofOneSplit(rows: Row[], task: Task): { rows: Row[]; split?: string } {
  const { hasImages, fileSplit = 'test' } = benchmarkOf(task);
  const names = hasImages ? rows.map((row) => splitName(row.firstOf('split') ?? '')) : [];
  const held = [...new Set(names)];
  if (held.length < 2) return { rows };
  const split = splitName(task.split ?? fileSplit);
  if (held.includes(split)) return { rows: rows.filter((_, position) => names[position] === split), split };
  throw new InputError(`${task.data}: its rows are of the splits ${quotedList(held)}. Name one as the task's "split".`);
}

async function withQuestions(rows: readonly Row[], file: SourceFile): Promise<Row[]> {
  const asked = rowsOf(await readTable(file, [QUESTIONS_LAYOUT]), file);
  const questions = new Map(asked.map((row) => [row.text('question_id'), row.text('question')]));
  return rows.map((row) => {
    const id = row.text('question_id');
    const question =
      questions.get(id) ?? row.fail(`${file.label} has no question ${id}. Give the file of the same split.`);
    return row.with({ question });
  });
}

interface OpenFile {
  file: SourceFile;
  questions?: SourceFile;
  /** Everything that decides the rows. */
  inputs: unknown[];
  readRows(): Promise<{ rows: Row[]; split?: string }>;
}

/** Few tables are kept, since a file's raw rows are needed only until its examples are read. */
const tables = memoBySources<{ rows: Row[]; split?: string }>(8);
const imageChecks = memoBySources<boolean>();
const dataSets = memoBySources<DataSet>();

function bundledFile(reference: string, { language = 'en' }: Task): Promise<SourceFile> {
  return reference === BUNDLED_PASSAGES ? passagesFile(language) : everydayFile(reference.slice(EVERYDAY_ITEMS.length));
}

async function openFile(reference: string, { task, sources }: Reader): Promise<OpenFile> {
  const { layouts, unnamedColumns, isOwn, regroup } = benchmarkOf(task);
  const file = await (isBundled(reference) ? bundledFile(reference, task) : sources.file(reference));
  const questions = task.questions === undefined ? undefined : await sources.file(task.questions);
  for (const table of questions ? [file, questions] : [file]) await checkTable(table);
  const inputs = [reference, await file.sha256(), await questions?.sha256(), task.benchmark, task.split];
  const readRows: OpenFile['readRows'] = () =>
    tables(sources).get(inputs, async () => {
      const table = await readTable(file, layouts, { unnamed: unnamedColumns, isExact: isOwn });
      const { rows, split } = ofOneSplit(rowsOf(table, file), task);
      const joined = questions ? await withQuestions(rows, questions) : rows;
      return { rows: regroup?.(joined) ?? joined, split };
    });
  return { file, questions, inputs, readRows };
}

/** This looks at the raw rows, since the form of the examples depends on its answer. */
export async function fileHasImages(reference: string, task: Task, sources: Sources): Promise<boolean> {
  const { inputs, readRows } = await openFile(reference, { task, sources });
  return imageChecks(sources).get(inputs, async () => (await readRows()).rows.some((row) => row.hasImage));
}

/** Every row is read, sampled or not, so that a bad one shows before the run. */
export async function fileData(reference: string, reader: Reader): Promise<DataSet> {
  const { task, sources, isChat = false } = reader;
  const { file, questions, inputs, readRows } = await openFile(reference, reader);
  return dataSets(sources).get([inputs, { ...task, name: '', limit: 0, shots: 0 }, isChat], async () => {
    const { rows, split } = await readRows();
    const { title, imageFiles } = benchmarkOf(task);
    if (rows.length === 0)
      throw new InputError(`${reference}: it has no row for "${task.benchmark}". Remove the task.`);
    const withImage = imageFiles || isPerplexity(task) ? undefined : rows.find((row) => row.hasImage);
    withImage?.fail(
      `it has an image, which ${title} cannot show to the model. Use the benchmark "question_answer", or remove the column.`,
    );
    const entries = rows.map((row, position) => entryOf(row, position, reader));

    // The rows' ids are used only if every row has one, and no two are the same.
    const ids = entries.map(({ ownId, position }) => ownId || rows[position]!.firstOf('id', 'question_id'));
    const [isComplete, isDistinct] = [!ids.includes(undefined), new Set(ids).size === ids.length];
    for (const entry of entries) entry.ownId = isComplete && isDistinct ? ids[entry.position] : undefined;

    const [isPassages, sha256] = [reference === BUNDLED_PASSAGES, await file.sha256()];
    const stored = (await openColumns(file))?.images;
    return {
      stamp: { name: isBundled(reference) ? file.label : reference, size: file.size, sha256, rows: rows.length },
      questionsHash: await questions?.sha256(),
      notice: isPassages ? 'The bundled passages are model-written, so their perplexity is a rough guide.' : undefined,
      split: split && `its ${split} rows`,
      repeatedId: isComplete && !isDistinct ? ids.toSorted().find((id, at, all) => id === all[at - 1]) : undefined,
      images: stored && { name: reference, sha256, stored },
      read: async (positions) => positions.map((position) => entries[position]!),
    };
  });
}
