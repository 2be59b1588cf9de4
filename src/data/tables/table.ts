/** The door of this folder: the rows of a data file, in any of the formats that people save. */
import { InputError } from '../../common/errors';
import { parseExactly } from '../../common/exact-json';
import { checkLines, checkSize } from '../../common/limits';
import { range } from '../../common/numbers';
import { list } from '../../common/words';
import { readText, withPlainLineEnds, type SourceFile } from '../files';
import { columnsOf, fitsLayout, isEmptyRow, type Layouts, type Table, type TableRow } from './columns';
import { csvRows, unnamedRows } from './csv';
import { checkFormat, isArrow, isDelimited, isJson, isParquet, isProse, isTextTable } from './formats';
import { documentRows } from './json';
import { openParquet } from './parquet';
import { proseRows } from './prose';
import { isArrowStream } from './saved-dataset';

export interface TableOptions {
  /** The columns of a tab-separated file that has no header. */
  unnamed?: readonly string[];
  /** How a message describes the wanted columns, if the layouts are too many to list. */
  needs?: string;
  /** Keeps values as their author wrote them: JSON's numbers with their digits, and a ClassLabel as its name. */
  isExact?: boolean;
}

/** A saved data set is named as its folder is, so its content tells. */
const holdsArrow = async (file: SourceFile): Promise<boolean> =>
  isArrow(file.label) || (!isTextTable(file.label) && isArrowStream(file));

/** Opens a file of one of the binary formats, which may hold images. */
export async function openColumns(file: SourceFile, isExact = false): Promise<Table | undefined> {
  if (isParquet(file.label)) return openParquet(file);
  return (await holdsArrow(file)) ? (await import('./arrow-rows')).arrowTable(file, isExact) : undefined;
}

/** Refuses a file by its name, its size or its footer. Call it before hashing the file, which may be huge. */
export async function checkTable(file: SourceFile): Promise<void> {
  checkFormat(file.label);
  if (isParquet(file.label)) await openParquet(file);
  else checkSize(file, (await holdsArrow(file)) ? 'columns' : 'text');
}

async function allRows(file: SourceFile, layouts: Layouts, { unnamed, isExact }: TableOptions): Promise<TableRow[]> {
  const { label } = file;
  checkFormat(label);
  const table = await openColumns(file, isExact);
  if (table) return table.rows(range(table.length));
  const text = withPlainLineEnds(await readText(file));
  if (isProse(label) && fitsLayout(['text'], layouts)) return proseRows(text);
  if (isJson(label) || (!isDelimited(label) && /^\s*[[{]/.test(text)))
    return documentRows(text, label, isExact ? parseExactly : JSON.parse);
  checkLines(text, label);
  return (unnamed && unnamedRows(text, unnamed, layouts)) ?? csvRows(text, label, layouts);
}

/** `layouts` are the sets of columns that the caller can use. They also tell a header from a title above it. */
export async function readTable(file: SourceFile, layouts: Layouts, options: TableOptions = {}): Promise<TableRow[]> {
  const rows = (await allRows(file, layouts, options)).filter((row) => !isEmptyRow(row));
  if (rows.length === 0) throw new InputError(`${file.label}: the file has no rows. Add at least one.`);
  const columns = columnsOf(rows);
  if (fitsLayout(columns, layouts)) return rows;
  const found = list(columns.slice(0, 12)).slice(0, 200) || 'unnamed';
  const wanted = [...new Set(layouts.map((layout) => list(layout.map((names) => [names].flat()[0]!))))].join('; or ');
  const mend = options.needs
    ? `it needs ${options.needs}. Rename the columns.`
    : `the task needs ${wanted}. Rename the columns, or choose another benchmark.`;
  throw new InputError(`${file.label}: its columns are ${found}, but ${mend}`);
}
