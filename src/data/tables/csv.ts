/** CSV and its kin. Papa Parse finds the separator, and is shown the header for that, since a title would mislead it. */
import Papa from 'papaparse';
import { InputError } from '../../common/errors';
import { checkColumns } from '../../common/limits';
import { columnName, fitsLayout, twoColumns, type Layouts, type TableRow } from './columns';

export interface Line {
  number: number;
  cells: string[];
  separator: string;
  hasStrayQuote: boolean;
  /** A comma between two digits may be a decimal comma or a separator. */
  hasUnclearComma?: boolean;
}

/** A comma may be decimal, so it comes last, where it loses a tie. */
const SEPARATORS = ['\t', ';', '|', ','];
const QUOTED_CELL = '"[^"]*(?:""[^"]*)*"';
/** A line break within a quoted cell does not end the line. */
const LINE = new RegExp(`(?:(?<=^|[\t;|,])${QUOTED_CELL}|[^"\n]+|")+`, 'gm');
/** Marks a cell whose separator has no space after it. It is white space, so an empty cell stays empty. */
const UNSPACED = '\v';
const OPENING = { lines: 100, characters: 1e5 };

const isFilled = (cell: string): boolean => cell.trim() !== '';

/** Splits text that has `\n` as its line ends, and leaves out empty lines. It stops after `most` lines. */
export function splitLines(text: string, options: Papa.ParseConfig<string[]> = {}, most = Infinity): Line[] {
  const lines: Line[] = [];
  let number = 1;
  let start = 0;
  Papa.parse<string[]>(text, {
    ...options,
    delimitersToGuess: SEPARATORS,
    newline: '\n',
    // The fast mode would split all of the text before the first step.
    fastMode: false,
    step({ data: cells, errors, meta }, parser) {
      const hasStrayQuote = errors.some(({ type }) => type === 'Quotes');
      if (cells.some(isFilled)) lines.push({ number, cells, separator: meta.delimiter, hasStrayQuote });
      if (lines.length >= most) parser.abort();
      number += text.slice(start, meta.cursor).split('\n').length - 1;
      start = meta.cursor;
    },
  });
  return lines;
}

/** The lines among which the header is looked for. */
export function openingLines(text: string): string[] {
  const lines = text.slice(0, OPENING.characters).match(LINE) ?? [];
  return lines.filter((line) => /[^\s;|,"]/.test(line)).slice(0, OPENING.lines);
}

/** Tabs and lone columns are often written with no quoting. A cell that only starts with a quoted word shows that. */
function quotedOrNot(text: string, delimiter: string): Line[] {
  const quoted = splitLines(text, { delimiter });
  if (!quoted.some(({ hasStrayQuote }) => hasStrayQuote)) return quoted;
  const plain = splitLines(text, { delimiter, quoteChar: '\0' });
  const isText = (cell: string): boolean => !cell.startsWith('"') || /^"[^"]+"[^"].*(?<!")$/.test(cell);
  return plain.every(({ cells }) => cells.every(isText)) ? plain : quoted;
}

/** Splits a file that has a space after each separator. One with no space is text if the row then fits, as in `1,5`. */
function spacedLines(text: string, separator: string, width: number): Line[] {
  const cellStart = new RegExp(`(?<=^|[${separator}]) ?(${QUOTED_CELL})?`, 'gm');
  const marked = text.replace(cellStart, (start, quoted?: string) => quoted ?? (start ? '' : UNSPACED));
  return quotedOrNot(marked, separator).map((line) => {
    const parts = line.cells.map((cell) => cell.replace(UNSPACED, ''));
    const isUnspaced = (at: number): boolean => at > 0 && parts[at] !== '' && parts[at] !== line.cells[at];
    const joined: string[] = [];
    parts.forEach((part, at) => joined.push(isUnspaced(at) ? joined.pop() + separator + part : part));
    if (joined.length === width && parts.length > width) return { ...line, cells: joined };
    const mayBeDecimal = (part: string, at: number): boolean =>
      separator === ',' && isUnspaced(at) && /\d$/.test(parts[at - 1]!) && /^\d/.test(part);
    // A row with no spaces at all was written by a program, so each of its commas separates.
    return { ...line, cells: parts, hasUnclearComma: joined.slice(1).some(isFilled) && parts.some(mayBeDecimal) };
  });
}

function linesLike({ cells, separator }: Line, text: string): Line[] {
  // A lone column has no separator, so a comma in it is text.
  if (cells.length === 1) return quotedOrNot(text, Papa.UNIT_SEP);
  // If the header has a space after each separator, as people type it, that space is no part of any cell.
  if (cells.slice(1).every((cell) => cell.startsWith(' '))) return spacedLines(text, separator, cells.length);
  return separator === '\t' ? quotedOrNot(text, separator) : splitLines(text, { delimiter: separator });
}

/** The header is the first line that has the wanted columns. */
export function csvRows(text: string, label: string, layouts: Layouts): TableRow[] {
  const opening = openingLines(text).flatMap((line) => splitLines(line, {}, 1));
  const fits = ({ cells }: Line): boolean => fitsLayout(cells, layouts);
  const found = opening.find(fits);
  const lines = found ? linesLike(found, text) : [];
  const header = lines.find(fits);
  // The caller's message lists the columns that were found in place of the wanted ones.
  if (!header) return [{ place: 'line 1', cells: new Map(opening[0]?.cells.map((cell) => [columnName(cell), cell])) }];

  const columns = header.cells.map(columnName);
  const named = [...columns.entries()].filter(([, column]) => column !== '');
  checkColumns(named.length, label);
  const twice = named.find(([index, column]) => columns.indexOf(column) < index);
  if (twice) throw twoColumns(twice[1], `${label}, line ${header.number}`);

  const repeatsHeader = ({ cells }: Line): boolean => cells.every((cell, at) => columnName(cell) === columns[at]);
  const body = lines.filter((line) => line.number > header.number && !repeatsHeader(line));
  return body.map(({ number, cells, hasStrayQuote, hasUnclearComma }) => {
    const place = `line ${number}`;
    if (hasStrayQuote)
      throw new InputError(`${label}, ${place}: a quotation mark is not closed. Inside a quoted cell, write it as "".`);
    if (cells.slice(columns.length).some(isFilled)) {
      throw new InputError(
        `${label}, ${place}: it has ${cells.length} cells, and the header has ${columns.length}. ` +
          'Put quotation marks around a cell that holds the separator, such as a number with a decimal comma.',
      );
    }
    if (hasUnclearComma) {
      throw new InputError(
        `${label}, ${place}: a comma between two digits may be a decimal comma or a separator. ` +
          'Put quotation marks around the number, or a space after the comma.',
      );
    }
    return { place, cells: new Map(named.map(([index, column]) => [column, cells[index]])) };
  });
}

/** Reads a tab-separated file with no header and no quoting. It gives undefined unless it has just these columns. */
export function unnamedRows(text: string, columns: readonly string[], layouts: Layouts): TableRow[] | undefined {
  const lines = splitLines(text, { delimiter: '\t', quoteChar: '\0' });
  if (lines.some(({ cells }) => cells.length !== columns.length || fitsLayout(cells, layouts))) return undefined;
  return lines.map(({ number, cells }) => ({
    place: `line ${number}`,
    cells: new Map(columns.map((column, index) => [columnName(column), cells[index]])),
  }));
}
