/** A JSON object that holds its records somewhere inside, as the official annotations of the vision benchmarks do. */
import { isRecord, type Parse } from '../../common/exact-json';
import { asText, fieldOf, withoutTitle } from '../../common/spelling';
import type { TableRow } from './columns';
import { CHECK_PUNCTUATION, JSON_TEXT, jsonRows, parseJson, rowOf } from './json';

type Fields = Record<string, unknown>;

/** Those of VQA and COCO, of TextVQA and TextCaps, of VQA's second file, of Karpathy's, and of lmms-eval's older logs. */
const LIST_FIELDS = ['annotations', 'data', 'questions', 'images', 'logs'];

function recordsIn(document: Fields, field: string): unknown[] {
  const value = fieldOf(document, field);
  return Array.isArray(value) && isRecord(value[0]) ? value : [];
}

/** COCO keeps each image's file name in a list of its own. */
function listedRows(document: Fields, field: string, label: string): TableRow[] {
  const images = field === 'annotations' ? recordsIn(document, 'images') : [];
  const files = new Map(images.map((image) => [asText(fieldOf(image, 'id')), fieldOf(image, 'file_name')]));
  return recordsIn(document, field).map((record, index) => {
    const row = rowOf(record, `row ${index + 1} of "${field}"`, label);
    const file = files.size > 0 && files.get(asText(row.cells.get('image_id')));
    return file ? { ...row, cells: new Map([['file_name', file], ...row.cells]) } : row;
  });
}

/** Parsing sorts keys that look like numbers. Where every value is an object, each text at depth 1 is a key. */
function keysInFileOrder(json: string): string[] {
  const keys = new Set<string>();
  let depth = 0;
  for (const [token] of json.matchAll(new RegExp(`${JSON_TEXT}|[{}]`, 'g'))) {
    if (token === '{') depth++;
    else if (token === '}') depth--;
    else if (depth === 1) keys.add(JSON.parse(token) as string);
  }
  return [...keys];
}

/** Its first line is a whole object, or the line after it opens one. An object on several lines has neither. */
function isLines(text: string): boolean {
  const json = text.trim();
  const end = json.search(/[\r\n]/);
  if (end < 0) return false;
  const first = json.slice(0, end).trimEnd();
  return first.endsWith('}')
    ? !/^\s*[\]},]/.test(json.slice(end))
    : /^\s*\{/.test(json.slice(end)) && !/[[,:]$/.test(first);
}

/** The rows of any JSON file: a list, lines, an object with a list inside, or one keyed by its records' ids. */
export function documentRows(source: string, label: string, parse?: Parse): TableRow[] {
  const text = withoutTitle(source);
  if (!/^\s*\{/.test(text) || isLines(text)) return jsonRows(text, label, parse);
  const place = `line ${/^\s*/.exec(text)![0].split('\n').length}`;
  const isOneLine = !/[\r\n]/.test(text.trim());
  const document = parseJson(text.trim(), isOneLine ? `${label}, ${place}` : label, CHECK_PUNCTUATION, parse) as Fields;
  const field = LIST_FIELDS.find((name) => recordsIn(document, name).length > 0);
  if (field) return listedRows(document, field, label);
  const values = Object.values(document);
  if (values.length === 0 || !values.every(isRecord)) return [rowOf(document, place, label)];
  return keysInFileOrder(text).map((id) => {
    const row = rowOf(document[id], `record "${id}"`, label);
    return { ...row, cells: new Map([...row.cells, ['id', id]]) };
  });
}
