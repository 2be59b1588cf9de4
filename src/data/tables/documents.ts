/** A JSON object that holds its records somewhere inside, as the official annotations of the vision benchmarks do. */
import { jsonRows, parseJson, rowOf } from './json';
import type { TableRow } from './columns';

type Fields = Record<string, unknown>;

/** Those of VQA and COCO, of TextVQA and TextCaps, of VQA's second file, of Karpathy's, and of lmms-eval's older logs. */
const LIST_FIELDS = ['annotations', 'data', 'questions', 'images', 'logs'];

const isObject = (value: unknown): value is Fields => value instanceof Object && !Array.isArray(value);
const recordsIn = (value: unknown): Fields[] => (Array.isArray(value) && isObject(value[0]) ? value : []);

/** COCO keeps each image's file name in a list of its own. */
function listedRows(document: Fields, field: string, label: string): TableRow[] {
  const images = field === 'annotations' ? recordsIn(document.images).filter(isObject) : [];
  const files = new Map(images.map(({ id, file_name }) => [String(id), file_name]));
  return recordsIn(document[field]).map((record, index) => {
    const file_name = files.size > 0 && isObject(record) && files.get(String(record.image_id));
    return rowOf(file_name ? { file_name, ...record } : record, `row ${index + 1} of "${field}"`, label);
  });
}

/** Parsing sorts keys that look like numbers. Where every value is an object, each text at depth 1 is a key. */
function keysInFileOrder(json: string): string[] {
  const keys = new Set<string>();
  let depth = 0;
  for (const [token] of json.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}]/g)) {
    if (token === '{') depth++;
    else if (token === '}') depth--;
    else if (depth === 1) keys.add(JSON.parse(token) as string);
  }
  return [...keys];
}

/** Nothing for JSON lines, which have more after their first object. */
function wholeObject(text: string, label: string): Fields | undefined {
  if (!text.trimStart().startsWith('{')) return undefined;
  // An indented object that does not parse is damaged, and no advice on lines would help.
  if (/^\s*\{\s*[\r\n]/.test(text) && !/\}[\r\n]+\{/.test(text)) {
    return parseJson(text, label, 'Check the commas, quotes and brackets there.') as Fields;
  }
  try {
    return JSON.parse(text) as Fields;
  } catch {
    return undefined;
  }
}

/** The rows of any JSON file: a list, lines, an object with a list inside, or one keyed by its records' ids. */
export function documentRows(text: string, label: string): TableRow[] {
  const document = wholeObject(text, label) ?? {};
  const field = LIST_FIELDS.find((name) => recordsIn(document[name]).length > 0);
  if (field) return listedRows(document, field, label);
  const values = Object.values(document);
  if (values.length === 0 || !values.every(isObject)) return jsonRows(text, label);
  return keysInFileOrder(text).map((id) => rowOf({ ...(document[id] as Fields), id }, `record "${id}"`, label));
}
