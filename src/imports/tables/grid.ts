/** The cells of a table as people save or paste it: any separator, under titles, above notes, and with margins. */
import { InputError } from '../../common/errors';
import { withPlainLineEnds } from '../../data/files';
import { openingLines, splitLines, type Line as RawLine } from '../../data/tables/csv';
import { mentionsStages, roleOf } from '../names';
import { isBlank, isNumber } from './cells';

/** Its cells are trimmed, and the empty ones at its end are gone. */
export type Line = RawLine & { hasSeparator: boolean };

export interface Grid {
  label: string;
  title?: string;
  header: string[];
  body: Line[];
}

/** A fault in one row or cell of what is otherwise a table of scores. */
export class TableCellError extends InputError {
  readonly header: readonly string[];

  constructor({ label, header }: Grid, line: Line, fault: string) {
    super(`${label}, line ${line.number}: ${fault}`);
    this.header = header;
  }
}

export const LARGEST = { stages: 500, tasks: 500 };

export const pastLimit = (label: string): InputError =>
  new InputError(
    `${label}: it is past the limit of ${LARGEST.stages} stages and ${LARGEST.tasks} tasks. Give a matrix, not items.`,
  );

/** This many lines are allowed for titles, a header, summaries and notes. */
const SPARE_LINES = 100;
/** A long table has a line for each cell. */
const MOST_LINES = LARGEST.stages * LARGEST.tasks + SPARE_LINES;

/** Markdown's rule under a header and its code fences, and the line that tells Excel the separator, are no content. */
const MARKUP = /^(:?-{2,}:?|:-:?|-:|(```|~~~).*|sep=.?)?$/;

const hasScores = ({ cells }: Line): boolean => cells.length > 1 && cells.some(isNumber);
const isLoneScore = ({ cells }: Line): boolean => cells.length === 1 && /[.,%]/.test(cells[0]!) && isNumber(cells[0]!);
const isScores = (line?: Line): boolean => !!line && (hasScores(line) || isLoneScore(line));
const endsInNumber = (line: string): boolean => /\d[^\p{L}]{0,9}$/u.test(line);
const isWord = (cell: string): boolean => !isNumber(cell) && !isBlank(cell);

/** Removes Markdown's emphasis and escapes, and the apostrophe that keeps a spreadsheet from running a formula. */
function plain(cell: string, separator: string): string {
  const text = cell.trim().replace(/^\*\*(.*)\*\*|^'(?=[=+\-@])/, '$1');
  return separator === '|' ? text.replace(/\\(?=\W|_)/g, '') : text;
}

/** Removes markup, and the empty columns to the left and right of the scores. */
function tidied(raw: readonly RawLine[]): Line[] {
  // The lines are changed in place, since a second copy of a long table may not fit in memory.
  for (const line of raw) line.cells = line.cells.map((cell) => plain(cell, line.separator));
  const lines = raw
    .filter(({ cells }) => !cells.every((cell) => MARKUP.test(cell)))
    .map((line) => Object.assign(line, { hasSeparator: line.cells.length > 1 }));
  const margin = lines
    .filter(hasScores)
    .reduce((least, { cells }) => Math.min(least, cells.findIndex(Boolean)), Infinity);
  for (const line of lines) line.cells = line.cells.slice(margin, line.cells.findLastIndex(Boolean) + 1);
  return lines;
}

/** A header is mostly words, or else a corner cell and then rising whole numbers for the tasks or the steps. */
function isHeader({ cells: [corner = '', ...cells] }: Line): boolean {
  const words = cells.filter(isWord).length;
  if (words > 0 && words >= cells.filter(isNumber).length) return true;
  const isCorner = corner === '' || roleOf(corner) !== undefined || (mentionsStages(corner) && !/\d/.test(corner));
  const counts = cells.filter(isNumber);
  const rises = counts.every((cell, at) => /^\d+$/.test(cell) && (at === 0 || Number(cell) > Number(counts[at - 1])));
  return isCorner && counts.length > 0 && rises;
}

/** Finds the first line that could be a header and has scores under it, unless it is a title above a better one. */
function headerAt(lines: readonly Line[]): number {
  const wordsIn = ({ cells }: Line): number => cells.slice(1).filter(isWord).length;
  function isTitle(line: Line, at: number): boolean {
    const below = lines.slice(at + 1, at + 4);
    if (isScores(below[0]) && below[0]!.cells.length >= line.cells.length) return false;
    const headers = below.filter((next) => !hasScores(next) && wordsIn(next) > 0 && isHeader(next));
    return headers.some(
      (next) => wordsIn(next) >= wordsIn(line) || (next === below[0] && next.separator !== line.separator),
    );
  }
  const end = Math.min(lines.findLastIndex(isScores), SPARE_LINES);
  return lines.findIndex((line, at) => at < end && isHeader(line) && !isTitle(line, at));
}

/** Notes are words under the table, set off by an empty line or a label. */
function withoutNotes(body: Line[]): Line[] {
  const last = body.findLastIndex(isScores);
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
  // Papa Parse is shown each heading line with a row of numbers, so that commas within headings do not mislead it.
  const samples = openingLines(text).map((line, at, all) =>
    /\d[.,]\d/.test(line) ? line : `${line}\n${all.slice(at + 1).find(endsInNumber) ?? line}`,
  );
  const opening = tidied(samples.flatMap((sample) => splitLines(sample, {}, 1)));
  const delimiter = (opening[headerAt(opening)] ?? opening.find(hasScores))?.separator;
  const raw = delimiter ? splitLines(text, { delimiter }, MOST_LINES) : [];
  if (raw.length > MOST_LINES - SPARE_LINES / 2) throw pastLimit(label);
  const lines = tidied(raw);
  const [at, first] = [headerAt(lines), lines.find(hasScores)];
  if (!first) throw new InputError(`${label}: it holds no table of scores. Give stages as rows and tasks as columns.`);
  if (at < 0)
    throw new InputError(`${label}, line ${first.number}: the table has no header. Put a row of task names above it.`);
  const title = (at > 0 && lines[0]!.cells.filter(Boolean).join(', ')) || undefined;
  return { label, title, header: lines[at]!.cells, body: withoutNotes(lines.slice(at + 1)).filter(isRow) };
}

/** Repeats a name that was written once for several rows, as in merged cells. */
export function filledDown(body: readonly Line[], columns: readonly (number | undefined)[]): Line[] {
  let above: string[] = [];
  return body.map((line) => {
    above = line.cells.map((cell, column) => (cell === '' && columns.includes(column) ? (above[column] ?? '') : cell));
    return { ...line, cells: above };
  });
}
