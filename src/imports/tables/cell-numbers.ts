/** The numbers in a table's cells, written with points or with commas. */

/** As 1234.5 or 1234,5, or in groups, as 1,234.5 and 1.234,5 and 1 234,5. */
const DIGITS = String.raw`\d+(?:[.,]\d*)?|[.,]\d+|[1-9]\d{0,2}([.,\s'])\d{3}(?:\2\d{3})*(?:(?!\2)[.,]\d+)?`;
const NUMBER = new RegExp(
  String.raw`^([-+−]?(?:${DIGITS})(?:e[-+]?\d{1,2})?)(?:\s*%)?\s*(?:(?:±|\+/?-).*|\(.*\)|[*†])?$`,
  'i',
);
const LONGEST_CELL = 100;

/** Its one mark may part thousands or decimals. */
const EITHER_WAY = /^[-+−]?[1-9]\d{0,2}[.,]\d{3}$/;

/** Without a per cent sign, an error bar or a footnote's mark. Nothing where the cell is no number. */
export const numeralIn = (cell: string): string | undefined =>
  cell.length > LONGEST_CELL ? undefined : NUMBER.exec(cell)?.[1];

export const isNumber = (cell: string): boolean => numeralIn(cell) !== undefined;
export const isBlank = (cell: string): boolean => /^(|[-–—/]|#?n\/?[av]|nan|none|null)$/i.test(cell);

/** The numeral after a `±`. */
export const errorIn = (cell: string): string | undefined => numeralIn(/(?:±|\+\/?-)\s*(.*)/.exec(cell)?.[1] ?? '');

/** The last mark, unless it is the same as the first of several. */
function decimalMarkOf(numeral: string): string | undefined {
  const marks = numeral.match(/[.,]/g) ?? [];
  return marks.length > 1 && marks[0] === marks.at(-1) ? undefined : marks.at(-1);
}

/** Reads a numeral by the custom of its table. It gives nothing where the others do not tell what `1,250` is. */
export function numeralReader(numerals: readonly string[]): (numeral: string) => number | undefined {
  const [open, clear] = [true, false].map((isOpen) =>
    numerals.filter((numeral) => EITHER_WAY.test(numeral) === isOpen).map(decimalMarkOf),
  );
  const [openMarks, clearMarks] = [new Set(open), new Set(clear)];

  function isDecimal(mark: string): boolean | undefined {
    const other = mark === ',' ? '.' : ',';
    if (clearMarks.has(mark)) return true;
    if (mark === ',' && clearMarks.has('.')) return false;
    if (clearMarks.has(other) || openMarks.has(other)) return undefined;
    // Programs write points. A comma is decimal where every number has one.
    return mark === '.' || clearMarks.size === 0 || undefined;
  }

  return (numeral) => {
    const mark = decimalMarkOf(numeral);
    const hasDecimals = mark !== undefined && (!EITHER_WAY.test(numeral) || isDecimal(mark));
    if (hasDecimals === undefined) return undefined;
    return Number(numeral.replace('−', '-').replace(/[.,\s']/g, (own) => (hasDecimals && own === mark ? '.' : '')));
  };
}
