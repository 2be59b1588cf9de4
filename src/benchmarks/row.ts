import JSON5 from 'json5';
import * as v from 'valibot';
import { InputError } from '../common/errors';
import { isRecord, parseExactly, WrittenNumber } from '../common/exact-json';
import { checkNesting } from '../common/limits';
import { withLowerKeys } from '../common/spelling';

/** Spreadsheets and JSON turn the text `12` or `true` into a value. */
export const isText = (value: unknown): boolean =>
  ['string', 'number', 'boolean'].includes(typeof value) || value instanceof WrittenNumber;
export const Text = v.pipe(v.custom<unknown>(isText), v.transform(String));

const TEXT_OR_PYTHON_WORD = /"[^"\\]*(?:\\.[^"\\]*)*"?|'[^'\\]*(?:\\.[^'\\]*)*'?|\b(None|True|False)\b/g;

const parsePython = (text: string): unknown =>
  JSON5.parse(
    text.replace(TEXT_OR_PYTHON_WORD, (token, word?: string) =>
      word === 'None' ? 'null' : (word?.toLowerCase() ?? token),
    ),
  );

/** Other tables use these names for other files. */
const FILE_COLUMNS = ['image_path', 'image_file', 'image_name', 'file_name', 'filename'];
const ImageFile = v.pipe(v.string(), v.regex(/\.(jpe?g|png|webp|gif)\s*$/i));

/** Objects in a list are left as they are, since there may be millions. */
function withAllLowerKeys(value: unknown): unknown {
  if (!isRecord(value)) return value;
  return withLowerKeys(
    Object.fromEntries(Object.entries(value).map(([key, member]) => [key, withAllLowerKeys(member)])),
  );
}

/** A fault in a published data set, which is not the user's to mend. The row is left out, with a notice. */
export class UnscorableRow extends InputError {}

/** A row of a data file. Columns are found in any letter case, and every error says where the row stands. */
export class Row {
  constructor(
    /** By column name in lower case. */
    private readonly cells: ReadonlyMap<string, unknown>,
    readonly place: string,
    /** Where a parquet table holds the row's image: its position there. */
    readonly storedImage?: number,
  ) {}

  get hasImage(): boolean {
    return (
      this.storedImage !== undefined ||
      this.has('image') ||
      FILE_COLUMNS.some((column) => v.is(ImageFile, this.cells.get(column)))
    );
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
    if (typeof cell === 'string') return cell;
    const parsed = v.safeParse(Text, cell);
    return parsed.success ? parsed.output : this.fail(`"${column}" must be text, not a list or an object.`);
  }

  /** For a cell that may be blank. `absent` stands for one that is null or missing. */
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

  /** A list or an object. A table holds it as text, written as JSON or as Python prints it. */
  nested<T>(column: string, schema: v.GenericSchema<unknown, T>, example: string): T {
    const cell = this.cell(column);
    if (typeof cell === 'string') checkNesting(cell, this.place);
    try {
      return v.parse(schema, withAllLowerKeys(typeof cell === 'string' ? JSON5.parse(cell) : cell));
    } catch {
      return this.fail(`"${column}" cannot be read. Write it as ${example}.`);
    }
  }

  /** A list or an object with its keys and numbers as written, also where a table holds it as text. Other text stays. */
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
