/** How large and how deep a file may be. Each is checked before the memory is spent. docs/troubleshooting.md lists them. */
import { InputError } from './errors';
import { size } from './words';

const LARGEST = {
  study: { bytes: 10e6, mend: 'Check that it is the study.' },
  config: { bytes: 10e6, mend: 'Use the file that the trainer saved.' },
  matrix: { bytes: 10e6, mend: 'Give a matrix, not items.' },
  text: { bytes: 200e6, mend: 'Use a part of it.' },
  footer: { bytes: 100e6, mend: 'Write the file again, with larger row groups.' },
  /** The columns of a parquet file that are read at once, or all of an Arrow file. */
  columns: { bytes: 500e6, mend: 'Use a part of it.' },
  images: { bytes: 2e9, mend: 'Write the file again, with smaller row groups.' },
  // V8 cannot hold a much longer string.
  result: { bytes: 500e6, mend: 'Run the study with a lower "limit".' },
};

export type SizeLimit = keyof typeof LARGEST;

const DEEPEST = 64;
const MOST_ROWS = 5_000_000;
const MOST_COLUMNS = 2000;
/** In parquet a few bytes can encode any number of values, so the file's size is no bound. */
const MOST_VALUES = 100_000_000;

export function checkSize(file: { label: string; size: number }, kind: SizeLimit): void {
  const { bytes, mend } = LARGEST[kind];
  if (file.size > bytes) {
    throw new InputError(`${file.label}: at ${size(file.size)} it is past the limit of ${size(bytes)}. ${mend}`);
  }
}

function checkCount(amount: number, most: number, noun: string, label: string): void {
  if (amount > most) {
    throw new InputError(`${label}: it is past the limit of ${most.toLocaleString('en')} ${noun}. Use a part of it.`);
  }
}

export const checkRows = (rows: number, label: string): void => checkCount(rows, MOST_ROWS, 'rows', label);
export const checkColumns = (columns: number, label: string): void =>
  checkCount(columns, MOST_COLUMNS, 'columns', label);
export const checkValues = (values: number, label: string): void => checkCount(values, MOST_VALUES, 'values', label);

export function checkLines(text: string, label: string): void {
  const lineEnd = /\r\n?|\n/g;
  for (let lines = 1; lineEnd.test(text); lines++) checkCount(lines, MOST_ROWS, 'lines', label);
}

export function checkDepth(depth: number, label: string): void {
  if (depth > DEEPEST) {
    throw new InputError(
      `${label}: its lists and objects are nested past the limit of ${DEEPEST} levels. Flatten or remove that part.`,
    );
  }
}

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
/** Setting this bit turns the code of a square bracket into that of a curly one. */
const CURLY = 0x20;
const OPENING = 0x7b;
const CLOSING = 0x7d;

/** A parser has no limits of its own, so the depth of JSON and the length of its lists are counted first. */
export function checkNesting(json: string, label: string): void {
  const outer: number[] = [];
  for (let at = 0, entries = 1; at < json.length; at++) {
    let code = json.charCodeAt(at);
    if (code === QUOTE) {
      while (++at < json.length && (code = json.charCodeAt(at)) !== QUOTE) if (code === BACKSLASH) at++;
    } else if (code === COMMA) {
      if (++entries > MOST_ROWS) checkCount(entries, MOST_ROWS, 'entries in one list', label);
    } else if ((code | CURLY) === OPENING) {
      if (outer.push(entries) > DEEPEST) checkDepth(outer.length, label);
      entries = 1;
    } else if ((code | CURLY) === CLOSING) entries = outer.pop() ?? 1;
  }
}
