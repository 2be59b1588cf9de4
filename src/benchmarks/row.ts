import JSON5 from 'json5';
import * as v from 'valibot';
import { InputError } from '../common/errors';
import { isRecord, parseExactly, WrittenNumber } from '../common/exact-json';
import { checkNesting } from '../common/limits';
import { parsePython } from '../common/python-literal';

/** Numbers and booleans count as text, since spreadsheets and JSON turn the text `12` or `true` into a value. */
export const isText = (value: unknown): boolean =>
  ['string', 'number', 'boolean'].includes(typeof value) || value instanceof WrittenNumber;
export const Text = v.pipe(v.custom<unknown>(isText), v.transform(String));

/** These columns may also name other files, so they count as an image only with an image's ending. */
const FILE_COLUMNS = ['image_path', 'image_file', 'image_name', 'file_name', 'filename'];
const isImageFile = (cell: unknown): boolean => typeof cell === 'string' && /\.(jpe?g|png|webp|gif)\s*$/i.test(cell);

/** Lowers the keys of nested objects. Those within a list are left as they are, since there may be millions. */
function withLowerKeys(value: unknown): unknown {
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key.toLowerCase(), withLowerKeys(inner)]));
}

/** A fault in a published data set, which is not the user's to mend. The row is left out, with a notice. */
export class UnscorableRow extends InputError {}

/** A row of a data file. Columns are found in any letter case, and every error says where the row stands. */
export class Row {
  constructor(
    /** The keys are the column names in lower case. */
    private readonly cells: ReadonlyMap<string, unknown>,
    readonly place: string,
    /** The position of the row's image in its parquet table, if the table holds it. */
    readonly storedImage?: number,
  ) {}

  get hasImage(): boolean {
    if (this.storedImage !== undefined || this.has('image')) return true;
    return FILE_COLUMNS.some((column) => isImageFile(this.cells.get(column)));
  }

  with(cells: Record<string, unknown>): Row {
    return new Row(new Map([...this.cells, ...Object.entries(cells)]), this.place, this.storedImage);
  }

  fail(fault: string): never {
    throw new InputError(`${this.place}: ${fault}`);
  }

  leaveOut(fault: string): never {
    throw new UnscorableRow(`${this.place}: ${fault}`);
  }

  hasColumn(column: string): boolean {
    return this.cells.has(column.toLowerCase());
  }

  has(column: string): boolean {
    const cell = this.cells.get(column.toLowerCase()) ?? '';
    return typeof cell !== 'string' || cell.trim() !== '';
  }

  text(column: string): string {
    const cell = this.cell(column);
    return isText(cell) ? String(cell) : this.fail(`"${column}" must be text, not a list or an object.`);
  }

  /** Reads a cell that may be blank. `absent` stands for one that is null or missing. */
  textOr(column: string, absent: string): string {
    const cell = this.cells.get(column.toLowerCase()) ?? absent;
    return typeof cell === 'string' ? cell : this.text(column);
  }

  /** The text of the first of these columns that is filled. */
  firstOf(...columns: string[]): string | undefined {
    const column = columns.find((name) => this.has(name));
    return column && this.text(column).trim();
  }

  isList(column: string): boolean {
    const cell = this.cell(column);
    return Array.isArray(cell) || (typeof cell === 'string' && /^\s*\[\s*(?:\{\s*)?["'].*\]\s*$/s.test(cell));
  }

  /** Reads a list or an object, which a table may hold as text. An error shows `example` as the right form. */
  nested<T>(column: string, schema: v.GenericSchema<unknown, T>, example: string): T {
    const cell = this.cell(column);
    if (typeof cell === 'string') checkNesting(cell, this.place);
    try {
      return v.parse(schema, withLowerKeys(typeof cell === 'string' ? JSON5.parse(cell) : cell));
    } catch {
      return this.fail(`"${column}" cannot be read. Write it as ${example}.`);
    }
  }

  /** Reads a list or an object with its keys and numbers as written, from JSON or Python. Other text stays text. */
  value(column: string): unknown {
    const cell = this.cell(column);
    if (typeof cell !== 'string' || !/^\s*[[{]/.test(cell)) return cell;
    checkNesting(cell, this.place);
    try {
      return parseExactly(cell, parsePython);
    } catch {
      return cell;
    }
  }

  cell(column: string): unknown {
    if (!this.has(column)) this.fail(`"${column}" is missing or empty. Fill it in, or remove the row.`);
    return this.cells.get(column.toLowerCase());
  }
}
