/** A predictions file: an official submission, LLaVA's JSON lines, or lmms-eval's log of samples. */
import { Row } from '../../benchmarks/row';
import type { SourceFile } from '../../data/files';
import type { TableRow } from '../../data/tables/columns';
import { readTable } from '../../data/tables/table';

/** The likeliest first: a file that has a "prediction" keeps the reference in "answer". */
export const ANSWER_COLUMNS = [
  'filtered_resps',
  'prediction',
  'pred',
  'text',
  'response',
  'output',
  'answer',
  'caption',
];
const ID_COLUMNS = ['question_id', 'questionid', 'image_id', 'image_name', 'image', 'filename', 'id'];
const LAYOUTS = [...ID_COLUMNS, 'doc_id'].flatMap((id) => ANSWER_COLUMNS.map((answer) => [id, answer]));

export interface Prediction {
  place: string;
  /** What may name its item or its item's image, the likeliest first. */
  names: string[];
  /** lmms-eval's `doc_id`: its row in the split. */
  position?: number;
  prompt?: string;
  /** The question as it was asked, or else the whole prompt. */
  asked?: string;
  text: string;
}

type Fields = Record<string, unknown>;

const unwrapped = (value: unknown): unknown => (Array.isArray(value) ? unwrapped(value[0]) : value);
const textOf = (value: unknown): string | undefined =>
  typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;

function predictionOf({ cells, place }: TableRow, label: string, column: string): Prediction {
  const row = new Row(cells, `${label}, ${place}`);
  // lmms-eval keeps the ids inside `doc`, or inside what it hands its metrics.
  const inner = cells.has('doc_id') ? ([...cells.values()].filter((cell) => cell instanceof Object) as Fields[]) : [];
  const valuesOf = (name: string): string[] =>
    [cells.get(name), ...inner.map((fields) => fields[name])].flatMap((value) => textOf(value)?.trim() || []);
  const prompt = textOf(cells.get('prompt') ?? cells.get('input'));
  const prediction = {
    place: row.place,
    names: ID_COLUMNS.flatMap(valuesOf),
    position: cells.has('doc_id') ? Number(cells.get('doc_id')) : undefined,
    prompt,
    asked: valuesOf('question')[0] ?? prompt,
    text:
      textOf(unwrapped(cells.get(column))) ??
      row.fail(`it has no "${column}". Give the model's answer, or remove the row so that the item is left out.`),
  };
  if (prediction.names.length === 0 && prediction.position === undefined)
    row.fail('it has no id. Add its "question_id".');
  return prediction;
}

export async function readPredictions(file: SourceFile): Promise<Prediction[]> {
  const rows = await readTable(
    file,
    LAYOUTS,
    undefined,
    'an id such as question_id or image_id, and an answer, text or caption',
  );
  const column = ANSWER_COLUMNS.find((name) => rows.slice(0, 100).some(({ cells }) => cells.has(name)))!;
  return rows.map((row) => predictionOf(row, file.label, column));
}
