/** The numbers of a table as people save or paste it: any separator, decimal commas, per cent signs, titles and notes. */
import { splitLines, withPlainLineEnds } from '../../data/tables/lines';
import { InputError } from '../../errors';
import { sum } from '../../numbers';
import { numeralIn, numeralReader } from './cell-numbers';
import { isRemarks } from './matrix-columns';

export interface Grid {
  title?: string;
  columns: string[];
  rows: { name: string; values: (number | null)[] }[];
  /** By column. */
  hasPercentSigns: boolean[];
  /** Where the first column could be scores or the stages' numbers: its heading, and what it was taken for. */
  doubtful?: { heading: string; isTask: boolean };
}

/** A fault in one row or cell of what is otherwise a table of scores. */
export class GridCellError extends InputError {
  constructor(
    readonly columns: readonly string[],
    message: string,
  ) {
    super(message);
  }
}

interface Line {
  number: number;
  cells: string[];
}

const SEPARATORS = ['\t', ';', '|', ','];
const LARGEST = { rows: 500, columns: 500 };
/** Room for a title, a header, summaries and notes. */
const SPARE_LINES = 100;
const BLANK = /^(|[-–—/]|#?n\/?[av]|nan|none|null)$/i;
const CORNER = /^$|\b(stages?|steps?|epochs?|rounds?|tasks?|model|method|checkpoint|after|name)\b(?!\W*\d)/i;

const isNumber = (cell: string): boolean => numeralIn(cell) !== undefined;
const hasScores = ({ cells }: Line): boolean => cells.slice(1).some(isNumber);

function linesOf(text: string, delimiter: string): Line[] {
  const lines = splitLines(text, delimiter, LARGEST.rows + SPARE_LINES)
    .map(({ number, cells }) => ({
      number,
      cells: cells.slice(0, cells.findLastIndex(Boolean) + 1).map((cell) =>
        cell
          .trim()
          .replace(/^\*\*(.*)\*\*/, '$1')
          .replace(delimiter === '|' ? /\\(?=\W|_)/g : /^$/, ''),
      ),
    }))
    // Markdown rules a line under its header, and Excel reads the separator from a line above it.
    .filter(({ cells }) => cells.some((cell) => !/^(:?-{2,}:?|sep=.?)?$/.test(cell)));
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
  const start = lines.findIndex(({ cells }) => cells.length > 1 && cells[0] === '');
  const body = lines.slice(start + 1);
  const isIndexed =
    start >= 0 &&
    body.every(({ cells: [index, name = ''] }, row) => index === String(row) && !isNumber(name) && !BLANK.test(name));
  return lines.map((line, at) =>
    isIndexed && body.length > 0 && at >= start ? { ...line, cells: line.cells.slice(1) } : line,
  );
}

const isLoneScore = ({ cells }: Line): boolean => cells.length === 1 && /[.,%]/.test(cells[0]!) && isNumber(cells[0]!);

/** No row of scores has fewer numbers than words. */
function isScores(line: Line | undefined): boolean {
  if (!line) return false;
  const cells = line.cells.slice(1);
  const fitting = cells.filter((cell) => isNumber(cell) || BLANK.test(cell));
  return isLoneScore(line) || (cells.some(isNumber) && 2 * fitting.length >= cells.length);
}

const isWords = (line: Line | undefined): boolean =>
  !!line && line.cells.length > 1 && line.cells.slice(1).every((cell) => !isNumber(cell) && !BLANK.test(cell));

/** A title such as "Run; 3" looks like scores, but it has no header above it, and the table's header is still to come. */
function isTitle(lines: readonly Line[], at: number): boolean {
  const isTableAt = (start: number): boolean =>
    isWords(lines[start]) &&
    isScores(lines[start + 1]) &&
    (at === 0 || lines[at]!.cells.length < lines[start]!.cells.length);
  return !isWords(lines[at - 1]) && [at + 1, at + 2].some(isTableAt);
}

/** The position of the line under the header, or -1. Tasks may be named by their numbers. */
function firstScores(lines: readonly Line[]): number {
  const first = lines.findIndex((line, at) => isScores(line) && !isTitle(lines, at));
  if (first < 0) return first;
  const [corner, ...cells] = lines[first]!.cells;
  const isNumberedHeader =
    CORNER.test(corner!) && [0, 1].some((start) => cells.every((cell, index) => cell === String(start + index)));
  return first + Number(isNumberedHeader);
}

/** Words under the table, set off by an empty line or a label. */
function withoutNotes(body: Line[]): Line[] {
  const isNote = (line: Line, at: number): boolean =>
    at > 0 &&
    (line.number > body[at - 1]!.number + 1 || /^\p{L}+: ./u.test(line.cells[0]!)) &&
    !line.cells.slice(1).every((cell) => BLANK.test(cell)) &&
    !body.slice(at).some((later) => hasScores(later) || isLoneScore(later));
  const first = body.findIndex(isNote);
  return first < 0 ? body : body.slice(0, first);
}

/** The first cells, where they are whole numbers that rise as steps do. */
function risingCounts(body: readonly Line[]): number[] | undefined {
  const counts = body.map(({ cells }) => (/^\d+$/.test(cells[0]!) ? Number(cells[0]) : NaN));
  return counts.length > 1 && counts.slice(1).every((count, row) => count > counts[row]!) ? counts : undefined;
}

export function readGrid(source: string, label: string): Grid {
  const lines = withoutIndex(bestReading(withPlainLineEnds(source).normalize()));
  const first = firstScores(lines);
  if (first < 0)
    throw new InputError(`${label}: it holds no table of scores. Give stages as rows and tasks as columns.`);
  const [header, body] = [
    lines[first - 1],
    withoutNotes(lines.slice(first).filter((line) => line.cells.length > 1 || isLoneScore(line))),
  ];
  if (!header)
    throw new InputError(
      `${label}, line ${lines[first]!.number}: the table has no header. Put a row of task names above it.`,
    );
  // Lines past the spare ones were never split.
  const isCutShort = lines.length > LARGEST.rows + SPARE_LINES / 2;
  if (body.length > LARGEST.rows || header.cells.length > LARGEST.columns + 1 || isCutShort) {
    throw new InputError(
      `${label}: it is past the limit of ${LARGEST.rows} stages and ${LARGEST.columns} tasks. Give a matrix, not items.`,
    );
  }

  const surelyHasNames =
    CORNER.test(header.cells[0]!) ||
    !body.every(({ cells }) => isNumber(cells[0]!)) ||
    [0, 1].some((start) => body.every(({ cells }, row) => cells[0] === String(start + row)));
  const counts = surelyHasNames ? undefined : risingCounts(body);
  const hasNames = surelyHasNames || (counts?.at(-1) ?? 0) > 100;
  // R writes no heading over the rows' names.
  const lacksCorner =
    hasNames &&
    !CORNER.test(header.cells[0]!) &&
    Math.max(...body.map(({ cells }) => cells.length)) === header.cells.length + 1;
  const columns = header.cells.slice(hasNames && !lacksCorner ? 1 : 0);
  const valueOf = numeralReader(
    body.flatMap(({ cells }) => cells.slice(Number(hasNames)).flatMap((cell) => numeralIn(cell) ?? [])),
  );
  const rows = body.map(({ number, cells }, position) => {
    const scores = cells.slice(Number(hasNames));
    if (scores.length > columns.length) {
      throw new GridCellError(
        columns,
        `${label}, line ${number}: it has ${scores.length} scores for ${columns.length} tasks. ` +
          'With decimal commas, part the cells with semicolons or tabs.',
      );
    }
    const values = columns.map((column, index) => {
      const cell = scores[index] ?? '';
      if (BLANK.test(cell) || isRemarks(column)) return null;
      const numeral = numeralIn(cell);
      const value = numeral === undefined ? undefined : valueOf(numeral);
      if (value !== undefined) return value;
      throw new GridCellError(
        columns,
        `${label}, line ${number}: ` +
          (numeral === undefined
            ? `"${cell.slice(0, 60)}" under "${column}" is not a number. Mend it, or leave the cell empty.`
            : `the ${numeral.includes(',') ? 'comma' : 'point'} in "${cell}" may mark thousands or decimals. Remove it, or add a decimal place.`),
      );
    });
    return { name: (hasNames && cells[0]) || String(position + 1), values };
  });
  const title = first > 1 ? lines[0]!.cells.filter(Boolean).join(', ') : '';
  return {
    title: title || undefined,
    columns,
    rows,
    doubtful: counts && { heading: header.cells[0]!, isTask: !hasNames },
    hasPercentSigns: columns.map((_, column) =>
      body.some(({ cells }) => cells[column + Number(hasNames)]?.includes('%')),
    ),
  };
}
