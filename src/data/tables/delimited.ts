/** CSV and its kin. The header is the first line that has the wanted columns, and its separator is the file's. */
import Papa from 'papaparse';
import { InputError } from '../../errors';
import { columnName, fitsLayout, type Layouts, type TableRow } from './columns';

const SEPARATORS = [',', ';', '\t', '|'];
const LINES_SEARCHED_FOR_HEADER = 30;

interface Line {
  number: number;
  cells: string[];
  hasStrayQuote: boolean;
}

const isFilled = (cell: string): boolean => cell.trim() !== '';

function split(text: string, delimiter: string, preview = 0): Line[] {
  const lines: Line[] = [];
  let number = 1;
  let start = 0;
  Papa.parse<string[]>(text, {
    delimiter,
    preview,
    newline: '\n',
    step({ data: cells, errors, meta }) {
      if (cells.some(isFilled)) lines.push({ number, cells, hasStrayQuote: errors.length > 0 });
      number += text.slice(start, meta.cursor).split('\n').length - 1;
      start = meta.cursor;
    },
  });
  return lines;
}

function rowsUnder(header: Line, lines: readonly Line[], label: string): TableRow[] {
  const columns = header.cells.map(columnName);
  const twice = columns.find((column, index) => column !== '' && columns.indexOf(column) < index);
  if (twice) throw new InputError(`${label}, line ${header.number}: two columns are named "${twice}". Rename one.`);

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
            'Put quotation marks around a cell that holds the separator.',
        );
      }
      return { place, cells: new Map(columns.map((column, index) => [column, cells[index]])) };
    });
}

export function delimitedRows(source: string, label: string, layouts: Layouts): TableRow[] {
  const text = source.replace(/\r\n?/g, '\n');
  const openings = SEPARATORS.map((separator) => ({
    separator,
    lines: split(text, separator, LINES_SEARCHED_FOR_HEADER),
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
  // A lone column has no separator, so a comma in it is text.
  return rowsUnder(header, split(text, header.cells.length > 1 ? separator : '\x1f'), label);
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
