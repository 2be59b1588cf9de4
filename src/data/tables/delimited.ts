/** CSV and its kin. The header is the first line that has the wanted columns, and its separator is the file's. */
import { InputError } from '../../common/errors';
import { checkColumns } from '../../common/limits';
import { columnName, fitsLayout, twoColumns, type Layouts, type TableRow } from './columns';
import { isFilled, splitLines, withPlainLineEnds, type Line } from './lines';

const SEPARATORS = [',', ';', '\t', '|'];
const SEARCHED_FOR_HEADER = { lines: 30, characters: 1e6 };

function rowsUnder(header: Line, lines: readonly Line[], label: string): TableRow[] {
  const columns = header.cells.map(columnName);
  const named = [...columns.entries()].filter(([, column]) => column !== '');
  checkColumns(named.length, label);
  const twice = named.find(([index, column]) => columns.indexOf(column) < index);
  if (twice) throw twoColumns(twice[1], `${label}, line ${header.number}`);

  const isHeader = ({ cells }: Line): boolean => cells.every((cell, index) => columnName(cell) === columns[index]);
  return lines
    .filter((line) => line.number > header.number && !isHeader(line))
    .map(({ number, cells, hasStrayQuote }) => {
      const place = `line ${number}`;
      if (hasStrayQuote) {
        throw new InputError(
          `${label}, ${place}: a quotation mark is not closed. Inside a quoted cell, write it as "".`,
        );
      }
      if (cells.slice(columns.length).some(isFilled)) {
        throw new InputError(
          `${label}, ${place}: it has ${cells.length} cells, and the header has ${columns.length}. ` +
            'Put quotation marks around a cell that holds the separator, such as a number with a decimal comma.',
        );
      }
      return { place, cells: new Map(named.map(([index, column]) => [column, cells[index]])) };
    });
}

/** Tabs and lone columns are often written with no quoting. A cell that only opens with a quoted word shows it. */
function quotedOrNot(text: string, separator: string): Line[] {
  const quoted = splitLines(text, separator);
  if (!quoted.some(({ hasStrayQuote }) => hasStrayQuote)) return quoted;
  const plain = splitLines(text, separator, Infinity, '\0');
  const isText = (cell: string): boolean => !cell.startsWith('"') || /^"[^"]+"[^"].*(?<!")$/.test(cell);
  return plain.every(({ cells }) => cells.every(isText)) ? plain : quoted;
}

/** Where every separator of the header has a space after it, as people type them, that space is no part of a cell. */
function linesOf(text: string, separator: string, header: Line): Line[] {
  // A lone column has no separator, so a comma in it is text.
  if (header.cells.length === 1) return quotedOrNot(text, '\x1f');
  if (!header.cells.slice(1).every((cell) => cell.startsWith(' ')))
    return separator === '\t' ? quotedOrNot(text, separator) : splitLines(text, separator);
  // A quotation mark after a space opens a cell only if the space belongs to the separator.
  if (text.includes(`${separator} "`) && !new RegExp(`[${separator}]"(?!")`).test(text)) {
    const spaced = splitLines(text, `${separator} `).filter(({ number }) => number >= header.number);
    if (spaced.every(({ cells }) => cells.length === header.cells.length)) return spaced;
  }
  return splitLines(text, separator).map((line) => ({
    ...line,
    cells: line.cells.map((cell) => cell.replace(/^ /, '')),
  }));
}

export function delimitedRows(source: string, label: string, layouts: Layouts): TableRow[] {
  const text = withPlainLineEnds(source);
  const openings = SEPARATORS.map((separator) => ({
    separator,
    lines: splitLines(text.slice(0, SEARCHED_FOR_HEADER.characters), separator, SEARCHED_FOR_HEADER.lines),
  }));
  const readings = openings.flatMap(({ separator, lines }) => {
    const header = lines.find(({ cells }) => fitsLayout(cells, layouts));
    return header ? { separator, header } : [];
  });
  if (readings.length === 0) {
    // The caller names the columns that were found, so take the reading that finds the most.
    const [header] = openings.flatMap(({ lines }) => lines.slice(0, 1)).sort((a, b) => b.cells.length - a.cells.length);
    return header ? [{ place: 'line 1', cells: new Map(header.cells.map((cell) => [columnName(cell), cell])) }] : [];
  }
  const { separator, header } = readings.sort((a, b) => b.header.cells.length - a.header.cells.length)[0]!;
  return rowsUnder(header, linesOf(text, separator, header), label);
}

/** The rows of a file with no header and just these columns, parted by tabs. Such files do not quote their cells. */
export function unnamedRows(text: string, columns: readonly string[], layouts: Layouts): TableRow[] | undefined {
  const lines = text
    .split(/\r\n?|\n/)
    .map((line, index) => ({ place: `line ${index + 1}`, cells: line.split('\t') }))
    .filter(({ cells }) => cells.some(isFilled));
  if (lines.some(({ cells }) => cells.length !== columns.length || fitsLayout(cells, layouts))) return undefined;
  return lines.map(({ place, cells }) => ({
    place,
    cells: new Map(columns.map((column, index) => [columnName(column), cells[index]])),
  }));
}
