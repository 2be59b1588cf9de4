/** The numbers of a table as people save or paste it: any separator, decimal commas, per cent signs, titles and notes. */
import Papa from 'papaparse';
import { InputError } from '../../errors';
import { sum } from '../../numbers';

export interface Grid {
  title?: string;
  columns: string[];
  rows: { name: string; values: (number | null)[] }[];
  hasPercentSigns: boolean;
}

interface Line {
  number: number;
  cells: string[];
}

const SEPARATORS = ['\t', ';', '|', ','];
const LARGEST = { rows: 500, columns: 500 };
const BLANK = /^(|[-–—/]|n\/?a|nan|none|null)$/i;
const NUMBER = /^([-+−]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*%?\s*(?:±.*|\(.*\)|[*†])?$/i;
const CORNER = /^$|\b(stages?|steps?|epochs?|tasks?|model|method|checkpoint|after|name)\b(?!\W*\d)/i;

const GROUPED = /^[1-9]\d{0,2},\d{3}(?!\d)/;

const isNumber = (cell: string): boolean => NUMBER.test(cell);
const hasScores = ({ cells }: Line): boolean => cells.slice(1).some(isNumber);

function linesOf(text: string, delimiter: string): Line[] {
  const lines = Papa.parse<string[]>(text, { delimiter, newline: '\n' })
    .data.map((cells, index) => ({
      number: index + 1,
      cells: cells.map((cell) =>
        cell
          .trim()
          .replace(/^\*\*(.*)\*\*/, '$1')
          .replace(delimiter === '|' ? /\\(?=\W|_)/g : /^$/, ''),
      ),
    }))
    // Markdown rules a line under its header.
    .filter(({ cells }) => cells.some((cell) => !/^(:?-{2,}:?)?$/.test(cell)));
  const margin = lines.reduce(
    (least, line) => (hasScores(line) ? Math.min(least, line.cells.findIndex(Boolean)) : least),
    Infinity,
  );
  return lines.map(({ number, cells }) => ({ number, cells: cells.slice(margin, cells.findLastIndex(Boolean) + 1) }));
}

/** Commas may be decimal, so any other separator that gives a table comes first. */
function bestReading(text: string): Line[] {
  const readings = SEPARATORS.map((separator) => linesOf(text, separator));
  const scored = readings.map((lines) => sum(lines.map((line) => Number(hasScores(line)))));
  return readings[scored.findIndex((rows) => rows > 0 && rows >= Math.max(...scored) / 2)] ?? [];
}

/** pandas writes its row numbers before the rows' own names. */
function withoutIndex(lines: Line[]): Line[] {
  const [header, ...body] = lines;
  const isIndexed =
    header?.cells[0] === '' &&
    body.every(({ cells: [index, name = ''] }, row) => index === String(row) && !isNumber(name) && !BLANK.test(name));
  return isIndexed ? lines.map(({ number, cells }) => ({ number, cells: cells.slice(1) })) : lines;
}

/** Whether `1,250` is above a thousand. Undefined where no other number in the table tells. */
function hasThousands(numbers: readonly string[]): boolean | undefined {
  if (numbers.some((cell) => cell.includes(',') && !GROUPED.test(cell))) return false;
  return numbers.some((cell) => cell.includes('.')) || undefined;
}

export function readGrid(source: string, label: string): Grid {
  const lines = withoutIndex(bestReading(source.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n')));
  // A title may hold a number, but no row of scores has fewer numbers than words.
  const isScores = ({ cells: [, ...cells] }: Line): boolean =>
    cells.some(isNumber) && cells.filter((cell) => isNumber(cell) || BLANK.test(cell)).length * 2 >= cells.length;
  const isLoneScore = ({ cells }: Line): boolean =>
    cells.length === 1 && /[.,%]/.test(cells[0]!) && isNumber(cells[0]!);
  let first = lines.findIndex((line) => isScores(line) || isLoneScore(line));
  if (first < 0)
    throw new InputError(`${label}: it holds no table of scores. Give stages as rows and tasks as columns.`);
  const isNumberedHeader =
    CORNER.test(lines[first]!.cells[0]!) &&
    [0, 1].some((start) => lines[first]!.cells.slice(1).every((cell, index) => cell === String(start + index)));
  if (isNumberedHeader) first++;
  const [header, body] = [
    lines[first - 1],
    lines.slice(first).filter((line) => line.cells.length > 1 || isLoneScore(line)),
  ];
  if (!header)
    throw new InputError(
      `${label}, line ${lines[first]!.number}: the table has no header. Put a row of task names above it.`,
    );
  if (body.length > LARGEST.rows || header.cells.length > LARGEST.columns) {
    throw new InputError(
      `${label}: it is past the limit of ${LARGEST.rows} stages and ${LARGEST.columns} tasks. Give a matrix, not items.`,
    );
  }

  const hasNames =
    CORNER.test(header.cells[0]!) ||
    !body.every(({ cells }) => isNumber(cells[0]!)) ||
    [0, 1].some((start) => body.every(({ cells }, row) => cells[0] === String(start + row)));
  // R writes no heading over the rows' names.
  const lacksCorner =
    hasNames &&
    !CORNER.test(header.cells[0]!) &&
    Math.max(...body.map(({ cells }) => cells.length)) === header.cells.length + 1;
  const columns = header.cells.slice(hasNames && !lacksCorner ? 1 : 0);
  const numbers = body.flatMap(({ cells }) => cells.filter(isNumber));
  // Where all have such a comma, it is decimal.
  const isGrouping = hasThousands(numbers) ?? (numbers.every((cell) => GROUPED.test(cell)) ? false : undefined);
  const rows = body.map(({ number, cells }, position) => {
    const scores = cells.slice(Number(hasNames));
    if (scores.length > columns.length) {
      throw new InputError(
        `${label}, line ${number}: it has ${scores.length} scores for ${columns.length} tasks. ` +
          'With decimal commas, part the cells with semicolons or tabs.',
      );
    }
    const values = columns.map((column, index) => {
      const cell = scores[index] ?? '';
      if (BLANK.test(cell)) return null;
      if (GROUPED.test(cell) && isGrouping === undefined) {
        throw new InputError(
          `${label}, line ${number}: the comma in "${cell}" may mark thousands or decimals. Remove it, or write a point.`,
        );
      }
      if (isNumber(cell))
        return Number(
          NUMBER.exec(cell)![1]!
            .replace(',', isGrouping ? '' : '.')
            .replace('−', '-'),
        );
      throw new InputError(
        `${label}, line ${number}: "${cell}" under "${column}" is not a number. Mend it, or leave the cell empty.`,
      );
    });
    return { name: (hasNames && cells[0]) || String(position + 1), values };
  });
  const title = first > 1 ? lines[0]!.cells.filter(Boolean).join(', ') : '';
  return {
    title: title || undefined,
    columns,
    rows,
    hasPercentSigns: body.some(({ cells }) => cells.slice(1).join().includes('%')),
  };
}
