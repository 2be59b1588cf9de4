/** The rows of a JSON file: a list, one object a line, or an object that holds its records somewhere inside. */
import { InputError, messageOf } from '../../common/errors';
import { isRecord, type Parse } from '../../common/exact-json';
import { checkLines, checkNesting } from '../../common/limits';
import { asText, fieldOf, withoutTitle } from '../../common/spelling';
import { cellsOf, type TableRow } from './columns';

const CHECK_PUNCTUATION = 'Check the commas, quotes and brackets there.';
const ONE_A_LINE = 'Put one whole object on each line, or all in one list.';

/** A JSON string, up to its closing quote or as far as it goes. */
const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"?`;
const STRING_OR_NO_NUMBER = new RegExp(`(${STRING})|\\bNaN\\b|-?\\bInfinity\\b`, 'g');

/** VQA, COCO, TextVQA, TextCaps, Karpathy's splits and lmms-eval's older logs list their records under one of these. */
const LIST_FIELDS = ['annotations', 'data', 'questions', 'images', 'logs'];

/** A null counts as an empty row. */
function rowOf(value: unknown, place: string, label: string): TableRow {
  if (value === null || isRecord(value)) return { place, cells: cellsOf(value ?? {}, `${label}, ${place}`) };
  throw new InputError(`${label}, ${place}: a row must be a JSON object, such as {"text": "…"}. Mend or remove it.`);
}

/** Python writes NaN and Infinity, which JSON does not allow. They are read as null. */
export function parseJson(json: string, where: string, mend: string, parse: Parse = JSON.parse): unknown {
  checkNesting(json, where);
  try {
    const isPython = /[:,[]\s?(NaN|-?Infinity)\b/.test(json);
    return parse(isPython ? json.replace(STRING_OR_NO_NUMBER, (_, text?: string) => text ?? 'null') : json);
  } catch (error) {
    throw new InputError(`${where}: this is not valid JSON (${messageOf(error).replace(/\s+/g, ' ')}). ${mend}`);
  }
}

/** Reads one list of objects, or one object a line. Tools write either under either ending. */
export function jsonRows(text: string, label: string, parse?: Parse): TableRow[] {
  if (/^\s*\[/.test(text)) {
    const values = parseJson(text, label, CHECK_PUNCTUATION, parse) as unknown[];
    return values.map((value, index) => rowOf(value, `row ${index + 1}`, label));
  }
  checkLines(text, label);
  return text.split('\n').flatMap((line, index) => {
    // Trimming also removes the byte-order marks of files that were joined.
    const [json, place] = [line.trim(), `line ${index + 1}`];
    return json === '' ? [] : rowOf(parseJson(json, `${label}, ${place}`, ONE_A_LINE, parse), place, label);
  });
}

function recordsIn(document: unknown, field: string): unknown[] {
  const value = fieldOf(document, field);
  return Array.isArray(value) && isRecord(value[0]) ? value : [];
}

function listedRows(document: unknown, field: string, label: string): TableRow[] {
  // COCO keeps each image's file name in a list of its own.
  const images = field === 'annotations' ? recordsIn(document, 'images') : [];
  const files = new Map(images.map((image) => [asText(fieldOf(image, 'id')), fieldOf(image, 'file_name')]));
  return recordsIn(document, field).map((record, index) => {
    const row = rowOf(record, `row ${index + 1} of "${field}"`, label);
    const file = files.size > 0 && files.get(asText(row.cells.get('image_id')));
    return file ? { ...row, cells: new Map([['file_name', file], ...row.cells]) } : row;
  });
}

/** Parsing sorts keys that look like numbers, which would reorder the items. Every value must be an object. */
function keysInFileOrder(json: string): string[] {
  const keys = new Set<string>();
  let depth = 0;
  for (const [token] of json.matchAll(new RegExp(`${STRING}|[{}]`, 'g'))) {
    if (token === '{') depth++;
    else if (token === '}') depth--;
    else if (depth === 1) keys.add(JSON.parse(token) as string);
  }
  return [...keys];
}

/** In JSON lines, the first line is a whole object or the second opens one. One object on several lines has neither. */
function isLines(json: string): boolean {
  const end = json.indexOf('\n');
  if (end < 0) return false;
  const [first, rest] = [json.slice(0, end).trimEnd(), json.slice(end)];
  return first.endsWith('}') ? !/^\s*[\]},]/.test(rest) : /^\s*\{/.test(rest) && !/[[,:]$/.test(first);
}

/** Reads any JSON file. Beyond what `jsonRows` reads, that is an object with a list inside, or one keyed by ids. */
export function documentRows(source: string, label: string, parse?: Parse): TableRow[] {
  const text = withoutTitle(source);
  const json = text.trim();
  if (!json.startsWith('{') || isLines(json)) return jsonRows(text, label, parse);
  const place = `line ${/^\s*/.exec(text)![0].split('\n').length}`;
  const where = json.includes('\n') ? label : `${label}, ${place}`;
  const document = parseJson(json, where, CHECK_PUNCTUATION, parse) as Record<string, unknown>;
  const field = LIST_FIELDS.find((name) => recordsIn(document, name).length > 0);
  if (field) return listedRows(document, field, label);
  if (!Object.values(document).every(isRecord)) return [rowOf(document, place, label)];
  return keysInFileOrder(json).map((id) => {
    const row = rowOf(document[id], `record "${id}"`, label);
    return { ...row, cells: new Map([...row.cells, ['id', id]]) };
  });
}
