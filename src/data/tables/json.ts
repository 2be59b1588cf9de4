import { InputError, messageOf } from '../../common/errors';
import { isRecord, type Parse } from '../../common/exact-json';
import { checkLines, checkNesting } from '../../common/limits';
import { cellsOf, type TableRow } from './columns';

export const CHECK_PUNCTUATION = 'Check the commas, quotes and brackets there.';

/** A text, to its closing quote or as far as it goes. */
export const JSON_TEXT = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"?`;

const TEXT_OR_NO_NUMBER = new RegExp(`(${JSON_TEXT})|\\bNaN\\b|-?\\bInfinity\\b`, 'g');

/** A null is an empty row. */
export function rowOf(value: unknown, place: string, label: string): TableRow {
  if (value !== null && !isRecord(value)) {
    throw new InputError(`${label}, ${place}: a row must be a JSON object, such as {"text": "…"}. Mend or remove it.`);
  }
  return { place, cells: cellsOf(value ?? {}, `${label}, ${place}`) };
}

/** Python writes NaN and Infinity, for which JSON has no word. They are read as null. */
export function parseJson(json: string, where: string, mend: string, parse: Parse = JSON.parse): unknown {
  checkNesting(json, where);
  try {
    const isPython = /[:,[]\s?(NaN|-?Infinity)\b/.test(json);
    return parse(isPython ? json.replace(TEXT_OR_NO_NUMBER, (_, text?: string) => text ?? 'null') : json);
  } catch (error) {
    throw new InputError(`${where}: this is not valid JSON (${messageOf(error).replace(/\s+/g, ' ')}). ${mend}`);
  }
}

/** One list of objects, or one object a line. Tools write either under either ending. */
export function jsonRows(text: string, label: string, parse?: Parse): TableRow[] {
  if (/^\s*\[/.test(text)) {
    const values = parseJson(text, label, CHECK_PUNCTUATION, parse) as unknown[];
    return values.map((value, index) => rowOf(value, `row ${index + 1}`, label));
  }
  checkLines(text, label);
  return text.split(/\r\n?|\n/).flatMap((line, index) => {
    // This takes off the byte-order marks of files that were joined, too.
    const json = line.trim();
    if (json === '') return [];
    const place = `line ${index + 1}`;
    return rowOf(
      parseJson(json, `${label}, ${place}`, 'Put one whole object on each line, or all in one list.', parse),
      place,
      label,
    );
  });
}
