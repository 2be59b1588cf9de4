/** A data file's rows, in any of the formats that people save. */
import { InputError } from '../../errors';
import { range } from '../../numbers';
import { list } from '../../words';
import { checkTextSize, readText, type SourceFile } from '../files';
import { columnsOf, fitsLayout, type Layouts, type TableRow } from './columns';
import { delimitedRows, unnamedRows } from './delimited';
import { documentRows } from './documents';
import { isParquet, openParquet } from './parquet';
import { proseRows } from './prose';

const UNREADABLE: [RegExp, string][] = [
  [/\.(xlsx?|ods|numbers)$/i, 'this is a workbook. Save its sheet as "CSV UTF-8".'],
  [/\.(arrow|gz|zip)$/i, 'this format is not read. Save the rows as JSON lines, CSV or parquet.'],
];

async function parquetRows(file: SourceFile): Promise<TableRow[]> {
  const table = await openParquet(file);
  // Images make a file large, and are read only as they are needed.
  if (!table.images) checkTextSize(file);
  return table.rows(range(table.length));
}

function textRows(text: string, label: string, layouts: Layouts, unnamed?: readonly string[]): TableRow[] {
  if (text.trim() === '') return [];
  const isProse = /\.(txt|md)$/i.test(label) && fitsLayout(['text'], layouts);
  if (isProse) return proseRows(text);
  const isJson = /\.(jsonl?|ndjson)$/i.test(label) || (!/\.[ct]sv$/i.test(label) && /^\s*[[{]/.test(text));
  if (isJson) return documentRows(text, label);
  return (unnamed && unnamedRows(text, unnamed, layouts)) ?? delimitedRows(text, label, layouts);
}

/**
 * `layouts` are the sets of columns that the reader can use. They also tell a header from a title above it.
 * `unnamed` are the columns of a tab-separated file that has no header. `needs` words the layouts, where they are many.
 */
export async function readTable(
  file: SourceFile,
  layouts: Layouts,
  unnamed?: readonly string[],
  needs?: string,
): Promise<TableRow[]> {
  const { label } = file;
  const refusal = UNREADABLE.find(([ending]) => ending.test(label));
  if (refusal) throw new InputError(`${label}: ${refusal[1]}`);
  const rows = isParquet(label) ? await parquetRows(file) : textRows(await readText(file), label, layouts, unnamed);
  if (rows.length === 0) throw new InputError(`${label}: the file has no rows. Add at least one.`);

  const columns = columnsOf(rows);
  if (fitsLayout(columns, layouts)) return rows;
  const wanted = [...new Set(layouts.map(list))].join('; or ');
  throw new InputError(
    `${label}: its columns are ${list(columns.slice(0, 12)).slice(0, 200) || 'unnamed'}, ` +
      (needs
        ? `but it needs ${needs}. Rename the columns.`
        : `but the task needs ${wanted}. Rename the columns, or choose another benchmark.`),
  );
}
