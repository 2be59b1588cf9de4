import { InputError, messageOf } from '../../errors';
import { columnName, type TableRow } from './columns';

export function rowOf(value: unknown, place: string, label: string): TableRow {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new InputError(`${label}, ${place}: a row must be a JSON object, such as {"text": "…"}. Mend or remove it.`);
  }
  return { place, cells: new Map(Object.entries(value).map(([header, cell]) => [columnName(header), cell])) };
}

export function parseJson(json: string, where: string, mend: string): unknown {
  try {
    return JSON.parse(json);
  } catch (error) {
    throw new InputError(`${where}: this is not valid JSON (${messageOf(error).replace(/\s+/g, ' ')}). ${mend}`);
  }
}

/** One list of objects, or one object a line. Tools write either under either ending. */
export function jsonRows(text: string, label: string): TableRow[] {
  if (text.trimStart().startsWith('[')) {
    const values = parseJson(text, label, 'Check the commas, quotes and brackets there.') as unknown[];
    return values.map((value, index) => rowOf(value, `row ${index + 1}`, label));
  }
  return text.split(/\r\n?|\n/).flatMap((line, index) => {
    if (line.trim() === '') return [];
    const place = `line ${index + 1}`;
    return rowOf(
      parseJson(line, `${label}, ${place}`, 'Put one whole object on each line, or all in one list.'),
      place,
      label,
    );
  });
}
