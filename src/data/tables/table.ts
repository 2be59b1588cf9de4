/** A data file's rows, in any of the formats that people save. */
import { InputError } from '../../errors';
import { list } from '../../words';
import { readText, type SourceFile } from '../files';
import { columnName, fitsLayout, type Layouts, type TableRow } from './columns';
import { delimitedRows } from './delimited';
import { jsonRows } from './json';

const UNREADABLE: [RegExp, string][] = [
  [/\.(xlsx?|ods|numbers)$/i, 'this is a workbook. Save its sheet as "CSV UTF-8".'],
  [/\.(parquet|arrow|gz|zip)$/i, 'this format is not read. Save the rows as JSON lines or CSV.'],
];

function rowsOf(text: string, label: string, layouts: Layouts): TableRow[] {
  const isProse = /\.(txt|md)$/i.test(label) && fitsLayout(['text'], layouts);
  if (isProse) return [{ place: 'line 1', cells: new Map([['text', text.replaceAll('\r\n', '\n')]]) }];
  const isJson = /\.(jsonl?|ndjson)$/i.test(label) || (!/\.[ct]sv$/i.test(label) && /^\s*[[{]/.test(text));
  return isJson ? jsonRows(text, label) : delimitedRows(text, label, layouts);
}

/** `layouts` are the sets of columns that the reader can use. They also tell a header from a title above it. */
export async function readTable(file: SourceFile, layouts: Layouts): Promise<TableRow[]> {
  const refusal = UNREADABLE.find(([ending]) => ending.test(file.label));
  if (refusal) throw new InputError(`${file.label}: ${refusal[1]}`);
  const text = await readText(file);
  const rows = text.trim() === '' ? [] : rowsOf(text, file.label, layouts);
  if (rows.length === 0) throw new InputError(`${file.label}: the file has no rows. Add at least one.`);

  const columns = new Set(rows.slice(0, 100).flatMap(({ cells }) => [...cells.keys()].map(columnName)));
  if (fitsLayout([...columns], layouts)) return rows;
  const wanted = [...new Set(layouts.map(list))].join('; or ');
  throw new InputError(
    `${file.label}: its columns are ${list([...columns].slice(0, 12)).slice(0, 200) || 'unnamed'}, ` +
      `but the task needs ${wanted}. Rename the columns, or choose another benchmark.`,
  );
}
