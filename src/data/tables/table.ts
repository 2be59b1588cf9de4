/** A data file's rows, in any of the formats that people save. */
import { InputError } from '../../common/errors';
import { parseExactly } from '../../common/exact-json';
import { checkLines, checkSize } from '../../common/limits';
import { range } from '../../common/numbers';
import { list } from '../../common/words';
import { readText, type SourceFile } from '../files';
import { columnsOf, fitsLayout, isEmptyRow, type Layouts, type TableRow } from './columns';
import { delimitedRows, unnamedRows } from './delimited';
import { documentRows } from './documents';
import { checkFormat, isDelimited, isJson, isParquet, isProse } from './formats';
import { openParquet } from './parquet';
import { proseRows } from './prose';

/** Refuses what its name, its size or its footer rules out. A file is hashed only after that, since it may be huge. */
export async function checkTable(file: SourceFile): Promise<void> {
  checkFormat(file.label);
  if (isParquet(file.label)) await openParquet(file);
  else checkSize(file, 'text');
}

async function parquetRows(file: SourceFile): Promise<TableRow[]> {
  const table = await openParquet(file);
  return table.rows(range(table.length));
}

function textRows(
  text: string,
  label: string,
  layouts: Layouts,
  unnamed?: readonly string[],
  isExact?: boolean,
): TableRow[] {
  if (text.trim() === '') return [];
  if (isProse(label) && fitsLayout(['text'], layouts)) return proseRows(text);
  if (isJson(label) || (!isDelimited(label) && /^\s*[[{]/.test(text)))
    return documentRows(text, label, isExact ? parseExactly : JSON.parse);
  checkLines(text, label);
  return (unnamed && unnamedRows(text, unnamed, layouts)) ?? delimitedRows(text, label, layouts);
}

/**
 * `layouts` are the sets of columns that the reader can use. They also tell a header from a title above it.
 * `unnamed` are the columns of a tab-separated file that has no header. `needs` words the layouts, where they are many.
 * With `isExact`, JSON's numbers stay as written.
 */
export async function readTable(
  file: SourceFile,
  layouts: Layouts,
  unnamed?: readonly string[],
  needs?: string,
  isExact?: boolean,
): Promise<TableRow[]> {
  const { label } = file;
  await checkTable(file);
  const all = isParquet(label)
    ? await parquetRows(file)
    : textRows(await readText(file), label, layouts, unnamed, isExact);
  const rows = all.filter((row) => !isEmptyRow(row));
  if (rows.length === 0) throw new InputError(`${label}: the file has no rows. Add at least one.`);

  const columns = columnsOf(rows);
  if (fitsLayout(columns, layouts)) return rows;
  const wanted = [...new Set(layouts.map((layout) => list(layout.map((names) => [names].flat()[0]!))))].join('; or ');
  throw new InputError(
    `${label}: its columns are ${list(columns.slice(0, 12)).slice(0, 200) || 'unnamed'}, ` +
      (needs
        ? `but it needs ${needs}. Rename the columns.`
        : `but the task needs ${wanted}. Rename the columns, or choose another benchmark.`),
  );
}
