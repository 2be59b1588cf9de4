/** Text parted into lines of cells, with the quoting of CSV. */
import Papa from 'papaparse';

export interface Line {
  number: number;
  cells: string[];
  hasStrayQuote: boolean;
}

export const isFilled = (cell: string): boolean => cell.trim() !== '';

export const withPlainLineEnds = (text: string): string => text.replace(/\r\n?/g, '\n');

/** The lines that are not empty, up to `most` of them. `text` has plain line ends. */
export function splitLines(text: string, delimiter: string, most = Infinity, quoteChar = '"'): Line[] {
  const lines: Line[] = [];
  let number = 1;
  let start = 0;
  Papa.parse<string[]>(text, {
    delimiter,
    quoteChar,
    newline: '\n',
    // The fast mode splits all of the text before the first step.
    fastMode: false,
    step({ data: cells, errors, meta }, parser) {
      if (cells.some(isFilled)) lines.push({ number, cells, hasStrayQuote: errors.length > 0 });
      if (lines.length >= most) parser.abort();
      number += text.slice(start, meta.cursor).split('\n').length - 1;
      start = meta.cursor;
    },
  });
  return lines;
}
