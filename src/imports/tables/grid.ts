/** The cells of a table as people save or paste it: any separator, under titles, above notes, and with margins. */
import { splitLines, withPlainLineEnds } from '../../data/tables/lines';
import { InputError } from '../../common/errors';
import { sum } from '../../common/numbers';
import { isBlank, isNumber } from './cell-numbers';
import { mentionsStages, roleOf } from '../names';

export interface Line {
  number: number;
  /** Without the empty ones at its end. */
  cells: string[];
  hasSeparator: boolean;
}

export interface Grid {
  title?: string;
  header: string[];
  body: Line[];
}

export const LARGEST = { stages: 500, tasks: 500 };

export const pastLimit = (label: string): InputError =>
  new InputError(
    `${label}: it is past the limit of ${LARGEST.stages} stages and ${LARGEST.tasks} tasks. Give a matrix, not items.`,
  );

const SEPARATORS = ['\t', ';', '|', ','];
/** The separator is chosen on this many lines. It is also the room for a title, a header, summaries and notes. */
const OPENING_LINES = 100;
/** A long table has a line for each cell. */
const MOST_LINES = LARGEST.stages * LARGEST.tasks + OPENING_LINES;

const hasScores = ({ cells }: Line): boolean => cells.length > 1 && cells.some(isNumber);
const isLoneScore = ({ cells }: Line): boolean => cells.length === 1 && /[.,%]/.test(cells[0]!) && isNumber(cells[0]!);
const isWord = (cell: string): boolean => !isNumber(cell) && !isBlank(cell);

/** Without Markdown's emphasis and escapes, and without the apostrophe that keeps a spreadsheet from running a formula. */
function plain(cell: string, delimiter: string): string {
  const text = cell.trim().replace(/^\*\*(.*)\*\*|^'(?=[=+\-@])/, '$1');
  return delimiter === '|' ? text.replace(/\\(?=\W|_)/g, '') : text;
}

function linesOf(text: string, delimiter: string, most: number): Line[] {
  const lines = splitLines(text, delimiter, most)
    .map(({ number, cells }) => ({
      number,
      cells: cells.map((cell) => plain(cell, delimiter)),
      hasSeparator: cells.length > 1,
    }))
    // Markdown rules a line under its header, and Excel reads the separator from a line above it.
    .filter(({ cells }) => cells.some((cell) => !/^(:?-{2,}:?|:-:?|-:|sep=.?)?$/.test(cell)));
  const margin = lines.reduce(
    (least, line) => (hasScores(line) ? Math.min(least, line.cells.findIndex(Boolean)) : least),
    Infinity,
  );
  return lines.map((line) => ({ ...line, cells: line.cells.slice(margin, line.cells.findLastIndex(Boolean) + 1) }));
}

/** Commas may be decimal, so any other separator that gives a table comes first. */
function separatorOf(text: string): string | undefined {
  const scored = SEPARATORS.map((separator) =>
    sum(linesOf(text, separator, OPENING_LINES).map((line) => Number(hasScores(line)))),
  );
  return SEPARATORS[scored.findIndex((rows) => rows > 0 && rows >= Math.max(...scored) / 2)];
}

/** Mostly words; or a corner, and then rising whole numbers for the tasks or the steps. */
function isHeader({ cells: [corner = '', ...cells] }: Line): boolean {
  const words = cells.filter(isWord).length;
  if (words > 0 && words >= cells.filter(isNumber).length) return true;
  const isCorner = corner === '' || roleOf(corner) !== undefined || (mentionsStages(corner) && !/\d/.test(corner));
  const counts = cells.filter(isNumber);
  return (
    isCorner &&
    counts.length > 0 &&
    counts.every((cell, at) => /^\d+$/.test(cell) && (at === 0 || Number(cell) > Number(counts[at - 1])))
  );
}

/** The first line that could be a header and has scores under it, unless it is a title above a better one. */
function headerAt(lines: readonly Line[]): number {
  const isScores = (line: Line | undefined): boolean => !!line && (hasScores(line) || isLoneScore(line));
  const wordsIn = ({ cells }: Line): number => cells.slice(1).filter(isWord).length;
  const isTitle = (line: Line, at: number): boolean =>
    lines
      .slice(at + 1, at + 4)
      .some((next) => !hasScores(next) && wordsIn(next) > 0 && wordsIn(next) >= wordsIn(line) && isHeader(next));
  const last = lines.findLastIndex(isScores);
  return lines
    .slice(0, Math.min(Math.max(0, last), OPENING_LINES))
    .findIndex(
      (line, at) =>
        isHeader(line) &&
        !(isTitle(line, at) && !(isScores(lines[at + 1]) && lines[at + 1]!.cells.length >= line.cells.length)),
    );
}

/** Words under the table, set off by an empty line or a label. */
function withoutNotes(body: Line[]): Line[] {
  const last = body.findLastIndex((line) => hasScores(line) || isLoneScore(line));
  const first = body.findIndex(
    (line, at) => at > last && (line.number > body[at - 1]!.number + 1 || /^\p{L}+: ./u.test(line.cells[0]!)),
  );
  return first < 0 ? body : body.slice(0, first);
}

/** A row with a name and no scores was not measured. A sentence or a rule is no row. */
const isRow = (line: Line): boolean =>
  isLoneScore(line) ||
  (line.cells.length > 1 && !/^-{2,}/.test(line.cells[0]!)) ||
  (line.hasSeparator && /^[\p{L}\d]\S*( \S+){0,2}$/u.test(line.cells[0] ?? ''));

export function readGrid(source: string, label: string): Grid {
  const text = withPlainLineEnds(source).normalize();
  const separator = separatorOf(text);
  if (!separator)
    throw new InputError(`${label}: it holds no table of scores. Give stages as rows and tasks as columns.`);
  const lines = linesOf(text, separator, MOST_LINES);
  if (lines.length > MOST_LINES - OPENING_LINES / 2) throw pastLimit(label);
  const at = headerAt(lines);
  if (at < 0) {
    const { number } = lines.find(hasScores)!;
    throw new InputError(`${label}, line ${number}: the table has no header. Put a row of task names above it.`);
  }
  const title = at > 0 ? lines[0]!.cells.filter(Boolean).join(', ') : '';
  return { title: title || undefined, header: lines[at]!.cells, body: withoutNotes(lines.slice(at + 1)).filter(isRow) };
}

/** A name is often written once for several rows, as in merged cells. */
export function filledDown(body: readonly Line[], columns: readonly (number | undefined)[]): Line[] {
  let above: string[] = [];
  return body.map((line) => {
    above = line.cells.map((cell, column) => (cell === '' && columns.includes(column) ? (above[column] ?? '') : cell));
    return { ...line, cells: above };
  });
}
