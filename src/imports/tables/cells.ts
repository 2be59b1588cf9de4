/** What a table's cell holds: nothing, a number with points or commas, or a spreadsheet's error. */

/** Digits are written as 1234.5 or 1234,5, or in groups, as 1,234.5 and 1.234,5 and 1 234,5. */
const DIGITS = String.raw`\d+(?:[.,]\d*)?|[.,]\d+|[1-9]\d{0,2}([.,\s'])\d{3}(?:\2\d{3})*(?:(?!\2)[.,]\d+)?`;
const NUMBER = new RegExp(
  String.raw`^([-+−]?(?:${DIGITS})(?:e[-+]?\d{1,2})?)(?:\s*%)?\s*(?:(?:±|\+/?-).*|\(.*\)|[*†])?$`,
  'i',
);
const LONGEST_CELL = 100;

/** In such a numeral, the one mark may separate thousands or decimals. */
const EITHER_WAY = /^[-+−]?[1-9]\d{0,2}[.,]\d{3}$/;

/** Gives a cell's numeral without a per cent sign, an error bar or a footnote's mark. */
export const numeralIn = (cell: string): string | undefined =>
  cell.length > LONGEST_CELL ? undefined : NUMBER.exec(cell)?.[1];

/** Spreadsheets write `#DIV/0!`, `#NAME?` or `Err:502` in their own language, and `####` if a number does not fit. */
export const isFormulaError = (cell: string): boolean => /^(#[^\s#]+[!?]|#{3,}|(Err|Fehler):\d{3})$/.test(cell);

/** An error stands where a number should be. Taken for text, it would get its row or column left out unnoticed. */
export const isNumber = (cell = ''): boolean => numeralIn(cell) !== undefined || isFormulaError(cell);
export const isBlank = (cell = ''): boolean => /^(|[-–—/]|#?n\/?[av]|nan|none|null)$/i.test(cell);

/** Gives the numeral after a `±`. */
export const errorIn = (cell: string): string | undefined => numeralIn(/(?:±|\+\/?-)\s*(.*)/.exec(cell)?.[1] ?? '');

/** The last mark may be decimal, unless the same mark also comes first and so separates thousands. */
function decimalMarkOf(numeral: string): string | undefined {
  const marks = numeral.match(/[.,]/g) ?? [];
  return marks.length > 1 && marks[0] === marks.at(-1) ? undefined : marks.at(-1);
}

/** Reads a numeral as its table writes them. It gives undefined if the others do not tell what `1,250` is. */
export function numeralReader(numerals: readonly string[]): (numeral: string) => number | undefined {
  const openMarks = new Set(numerals.filter((numeral) => EITHER_WAY.test(numeral)).map(decimalMarkOf));
  const clearMarks = new Set(numerals.filter((numeral) => !EITHER_WAY.test(numeral)).map(decimalMarkOf));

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
