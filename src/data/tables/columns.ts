/** Rows, their columns, and the sets of columns that a reader asks for. */
import { InputError } from '../../common/errors';
import type { Bytes } from '../files';

export interface TableRow {
  /** Where a message says that the row is, such as "line 14". */
  place: string;
  /** The keys have gone through `columnName`. */
  cells: ReadonlyMap<string, unknown>;
  /** The row's position among its table's `images`. An image is never among the cells. */
  storedImage?: number;
}

/** The image files that a table holds in its rows. */
export interface StoredImages {
  /** With `isInRun`, only the first rows of its row group are wanted, so the rest need not be fetched. */
  read(position: number, isInRun?: boolean): Promise<Bytes | undefined>;
  /** How many bytes reading these images would download. */
  missingBytes(positions: readonly number[], isInRun?: boolean): Promise<number>;
  /** How many rows each row group has, if the file is on the Hub. */
  groupSizes?: number[];
}

/** Rows that are read as they are asked for. */
export interface Table {
  length: number;
  /** If `columns` is given, the other columns may be left out. */
  rows(positions: readonly number[], columns?: readonly string[]): Promise<TableRow[]>;
  images?: StoredImages;
  /** Each row group's rows, and its values in a column of lists, where the footer tells. An empty list counts as one. */
  countsOf?(column: string): { rows: number; values: number }[] | undefined;
}

export function columnsOf(rows: readonly TableRow[]): string[] {
  const named = rows
    .slice(0, 100)
    .flatMap(({ cells, storedImage }) => [...cells.keys(), ...(storedImage === undefined ? [] : ['image'])]);
  return [...new Set(named)];
}

/** Sets of columns. A list within a set gives the names that one column may have, the usual one first. */
export type Layouts = readonly (readonly (string | readonly string[])[])[];

/** Turns "Question ID" into `question_id`. */
export function columnName(header: string): string {
  return header.trim().toLowerCase().replace(/\s+/g, '_');
}

export function twoColumns(name: string, where: string): InputError {
  return new InputError(`${where}: two columns are named "${name}". Rename one.`);
}

export function cellsOf(record: object, where: string): TableRow['cells'] {
  const cells = new Map<string, unknown>();
  for (const [header, cell] of Object.entries(record)) {
    const name = columnName(header);
    if (cells.has(name)) throw twoColumns(name, where);
    cells.set(name, cell);
  }
  return cells;
}

/** A value that a column stores as JSON text. Its nulls are the author's. */
export class StoredJson {
  constructor(readonly value: unknown) {}
}

/** A column gives each record the keys of all others, with null in them. Tools and calls seldom share their keys. */
const PADDED_FIELD = /^(tools|tool_calls)$/i;

/** Gives the value of a field as a JSON row would hold it, with no BigInt, NaN, Date or padding. */
export function plain(value: unknown, field = '', isInPadded = false): unknown {
  const isPadded = isInPadded || PADDED_FIELD.test(field);
  if (value === undefined) throw new Error('a column has fewer values than its rows');
  if (value instanceof StoredJson) return value.value;
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === 'number') return Number.isFinite(value) ? value : null;
  if (value instanceof Date) return value.toJSON()?.replace('T00:00:00.000Z', '') ?? null;
  if (Array.isArray(value)) return value.map((member) => plain(member ?? null, '', isPadded));
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return value;
  const entries = Object.entries(value).filter(([, member]) => !isPadded || member != null);
  return Object.fromEntries(entries.map(([key, member]) => [key, plain(member ?? null, key, isPadded)]));
}

export function isEmptyRow({ cells, storedImage }: TableRow): boolean {
  for (const cell of cells.values()) if (typeof cell === 'string' ? cell.trim() !== '' : cell != null) return false;
  return storedImage === undefined;
}

export function fitsLayout(headers: readonly string[], layouts: Layouts): boolean {
  const columns = new Set(headers.map(columnName));
  return layouts.some((layout) =>
    layout.every((names) => [names].flat().some((name) => columns.has(columnName(name)))),
  );
}
