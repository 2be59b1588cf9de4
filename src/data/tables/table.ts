/** A data file's rows, in any of the formats that people save. */
import { InputError } from '../../errors';
import { range } from '../../numbers';
import { list } from '../../words';
import { checkTextSize, readText, type SourceFile } from '../files';
import { columnName, fitsLayout, type Layouts, type TableRow } from './columns';
import { delimitedRows, unnamedRows } from './delimited';
import { jsonRows } from './json';
import { isParquet, openParquet } from './parquet';
import { proseRows } from './prose';

const UNREADABLE: [RegExp, string][] = [
  [/\.(xlsx?|ods|numbers)$/i, 'this is a workbook. Save its sheet as "CSV UTF-8".'],
  [/\.(arrow|gz|zip)$/i, 'this format is not read. Save the rows as JSON lines, CSV or parquet.'],
];

async function parquetRows(file: SourceFile): Promise<TableRow[]> {
  checkTextSize(file);
  const table = await openParquet(file);
  return table.rows(range(table.length));
}

function textRows(text: string, label: string, layouts: Layouts, unnamed?: readonly string[]): TableRow[] {
  if (text.trim() === '') return [];
  const isProse = /\.(txt|md)$/i.test(label) && fitsLayout(['text'], layouts);
  if (isProse) return proseRows(text);
  const isJson = /\.(jsonl?|ndjson)$/i.test(label) || (!/\.[ct]sv$/i.test(label) && /^\s*[[{]/.test(text));
  if (isJson) return jsonRows(text, label);
  return (unnamed && unnamedRows(text, unnamed, layouts)) ?? delimitedRows(text, label, layouts);
}

/**
 * `layouts` are the sets of columns that the reader can use. They also tell a header from a title above it.
 * `unnamed` are the columns of a tab-separated file that has no header.
 */
export async function readTable(file: SourceFile, layouts: Layouts, unnamed?: readonly string[]): Promise<TableRow[]> {
  const { label } = file;
  const refusal = UNREADABLE.find(([ending]) => ending.test(label));
  if (refusal) throw new InputError(`${label}: ${refusal[1]}`);
  const rows = isParquet(label) ? await parquetRows(file) : textRows(await readText(file), label, layouts, unnamed);
  if (rows.length === 0) throw new InputError(`${label}: the file has no rows. Add at least one.`);

  const columns = new Set(rows.slice(0, 100).flatMap(({ cells }) => [...cells.keys()].map(columnName)));
  if (fitsLayout([...columns], layouts)) return rows;
  const wanted = [...new Set(layouts.map(list))].join('; or ');
  throw new InputError(
    `${label}: its columns are ${list([...columns].slice(0, 12)).slice(0, 200) || 'unnamed'}, ` +
      `but the task needs ${wanted}. Rename the columns, or choose another benchmark.`,
  );
}
