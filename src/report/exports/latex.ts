/**
 * The report's tables as LaTeX. A table that an `article` has no room for is split into several, since a file that is
 * read by `\input` cannot load a package for long tables.
 */
import { sum } from '../../common/numbers';
import { titleOf } from '../../study/study';
import { inLines } from '../figures/text';
import type { Report } from '../report';
import { escapeLatex } from './escape';
import { tablesOf, type TableCell } from './tables';

/** All lengths are in points. These are the text block of a plain `article`, less what the rules take. */
const PAGE = { width: 345, height: 520 };
const COLUMN_GAP = { least: 6, most: 14 };
const ROW_GAP = 2;
const LINE_HEIGHT = { table: 11, caption: 12 };
/** The length of an em in Computer Modern, in each of the sizes that are used. */
const EM = { caption: 10, plain: 9.25, bold: 10.65, aside: 7.97 };
/** The widths at which names may wrap. The first that gives the fewest tables is taken. */
const NAME_WIDTHS = [240, 150, 110, 80, 45];
/** LaTeX stops with an error when too many tables wait for a page. */
const MOST_WAITING = 12;

const SIGN_WIDTHS: [signs: RegExp, ems: number][] = [
  [/[.,:;!il[\]']/, 0.28],
  [/[ \-fjrstI()_]/, 0.39],
  [/[\d/–acegoz]/, 0.5],
  [/[a-ln-vx-y]/, 0.56],
  [/[^MW—→Æ]/u, 0.84],
];

interface Line {
  text: string;
  style: 'plain' | 'bold' | 'aside';
}

/** By row and column: the lines of each cell. The first row and the first column hold the names. */
type Grid = Line[][][];

const emsOf = (text: string): number =>
  sum(Array.from(text, (sign) => SIGN_WIDTHS.find(([signs]) => signs.test(sign))?.[1] ?? 1.03));

/** A line may end after any of these pieces. */
const piecesOf = (text: string): string[] => text.match(/[^\s_/-]{1,14}[_/-]?\s*|[_/-]\s*/gu) ?? [];

function linesOf({ text, aside, isBold }: TableCell, room: number): Line[] {
  const wrap = (own: string, style: Line['style']): Line[] =>
    inLines(piecesOf(own), emsOf, room / EM[style]).map((pieces) => ({ text: pieces.join('').trim(), style }));
  return [...wrap(text, isBold ? 'bold' : 'plain'), ...(aside ? wrap(`(${aside})`, 'aside') : [])];
}

const transposed = <T>(rows: readonly T[][]): T[][] => rows[0]!.map((_, column) => rows.map((row) => row[column]!));

const widthOf = (column: Line[][]): number =>
  COLUMN_GAP.least + Math.max(0, ...column.flat().map(({ text, style }) => EM[style] * emsOf(text)));

const lineCount = (row: Line[][]): number => Math.max(1, ...row.map(({ length }) => length));

const heightOf = (row: Line[][]): number => ROW_GAP + LINE_HEIGHT.table * lineCount(row);

const spareWidth = (grid: Grid): number => PAGE.width + COLUMN_GAP.least - sum(transposed(grid).map(widthOf));

/** Splits rows or columns into as few parts as fit, of about one size. Each part repeats the names. */
function split([names, ...rest]: Grid, sizeOf: (cells: Line[][]) => number, room: number): Grid[] {
  const sizes = new Map(rest.map((cells) => [cells, sizeOf(cells)]));
  const partsIn = (own: number): Grid[] => inLines(rest, (cells) => sizes.get(cells)!, own - sizeOf(names!));
  const { length } = partsIn(room);
  let least = room;
  while (length > 1 && least > 0 && partsIn(least - 5).length === length) least -= 5;
  return partsIn(least).map((part) => [names!, ...part]);
}

/** Puts the hint of each row's name beside it, which saves a line where the row has no intervals. */
const withHintsInline = (rows: TableCell[][]): TableCell[][] =>
  rows.map((cells) => (cells[0]!.aside ? cells.with(0, { text: `${cells[0]!.text} (${cells[0]!.aside})` }) : cells));

/** Tries the table as it is and turned, with each way to set the names. */
function partsOf(rows: TableCell[][], height: number): Grid[] {
  const turned = transposed(rows).with(0, [{ text: '' }, ...rows.slice(1).map(([name]) => name!)]);
  const layouts = [rows, withHintsInline(rows), turned, withHintsInline(turned)].flatMap((own) =>
    NAME_WIDTHS.map((room) => {
      const grid = own.map((cells, row) => cells.map((cell, at) => linesOf(cell, row && at ? Infinity : room)));
      const narrow = split(transposed(grid), widthOf, PAGE.width + COLUMN_GAP.least).map(transposed);
      return narrow.flatMap((part) => split(part, heightOf, height));
    }),
  );
  // Wide names may leave no room for even one column.
  const costs = layouts.map((parts) => (parts.every((part) => spareWidth(part) >= 0) ? parts.length : Infinity));
  return layouts[costs.indexOf(Math.min(...costs))]!;
}

/** A_t, F_t and a minus are set in math mode. */
const words = (text: string): string =>
  escapeLatex(text.replace(/(?<=^|[(–])-(?=\d+\.)/g, '−')).replace(/(?<=^| )([AF])\\_t(?= |$)/g, '$$$1_t$$');

function written({ text, style }: Line): string {
  return { plain: words(text), bold: `\\textbf{${words(text)}}`, aside: `{\\scriptsize ${words(text)}}` }[style];
}

/** A cell's further lines are further rows, so the columns stay plain `l` and `r`. */
function rowLines(row: Line[][]): string[] {
  return Array.from({ length: lineCount(row) }, (_, line) => {
    const cells = row.map((lines) => (lines[line] ? written(lines[line]) : ''));
    return `    ${cells.join(' & ')} \\\\${line === lineCount(row) - 1 ? `[${ROW_GAP}pt]` : ''}`;
  });
}

function floatOf(grid: Grid, caption: string): string {
  const [heading, ...rows] = grid;
  const gap = Math.min(COLUMN_GAP.most, COLUMN_GAP.least + Math.floor(spareWidth(grid) / heading!.length));
  const breakable = (word: string): string =>
    word.length > 20 ? piecesOf(word).map(escapeLatex).join('\\allowbreak{}') : words(word);
  return [
    '\\begin{table}[htbp]',
    `  \\caption{${caption.split(/\s+/).map(breakable).join(' ')}}`,
    `  \\smallskip\\centering\\small\\setlength{\\tabcolsep}{${gap / 2}pt}`,
    `  \\begin{tabular}{@{}l${'r'.repeat(heading!.length - 1)}@{}}`,
    '    \\toprule',
    ...rowLines(heading!),
    '    \\midrule',
    ...rows.flatMap(rowLines),
    '    \\bottomrule',
    '  \\end{tabular}',
    '\\end{table}',
  ].join('\n');
}

export function latexTables(report: Report): string {
  const title = titleOf(report.study);
  const floats = tablesOf(report).flatMap(({ rows, note }) => {
    const captionLines = inLines(
      piecesOf(`Table 00: ${title}, part 00 of 00. ${note}`),
      emsOf,
      PAGE.width / EM.caption,
    );
    const parts = partsOf(rows, PAGE.height - LINE_HEIGHT.caption * captionLines.length);
    const place = (part: number): string => (parts.length > 1 ? `, part ${part + 1} of ${parts.length}` : '');
    return parts.map((grid, part) => floatOf(grid, `${title}${place(part)}. ${note}`));
  });
  const paced = floats.map((float, at) => (at > 0 && at % MOST_WAITING === 0 ? `\\clearpage\n${float}` : float));
  return `% Needs \\usepackage{booktabs}\n${paced.join('\n\n')}\n`;
}
