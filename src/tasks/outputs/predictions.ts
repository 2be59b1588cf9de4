/** Reads a predictions file: an official submission, LLaVA's JSON lines, or lmms-eval's log of samples. */
import { Row } from '../../benchmarks/row';
import type { SourceFile } from '../../data/files';
import { columnsOf, type TableRow } from '../../data/tables/columns';
import { readTable } from '../../data/tables/table';
import { InputError } from '../../common/errors';
import { isRecord, jsonText } from '../../common/exact-json';
import { fieldOf, numberIn } from '../../common/spelling';
import { quotedList } from '../../common/words';

const PREDICTED = ['filtered_resps', 'prediction', 'pred', 'pred_answer', 'predicted_answer'];
/** The columns that hold a model's answer, the likeliest first. */
const MODEL_COLUMNS = [
  ...PREDICTED,
  'model_answer',
  'model_output',
  'generated',
  'generated_text',
  'response',
  'output',
];
/** These may as well hold the question or the reference. */
const PLAIN_COLUMNS = ['text', 'answer', 'caption'];

export const isAnswerColumn = (column: string): boolean =>
  MODEL_COLUMNS.includes(column) || /^(pred|generat)/.test(column);

const ID_COLUMNS = ['question_id', 'questionid', 'image_id', 'image_name', 'image', 'filename', 'id'];
const LAYOUTS = [...ID_COLUMNS, 'doc_id'].flatMap((id) =>
  [...MODEL_COLUMNS, ...PLAIN_COLUMNS].map((answer) => [id, answer]),
);

export interface Prediction {
  place: string;
  /** The values that may name its item or the item's image, the likeliest first. */
  names: string[];
  /** lmms-eval's `doc_id`: its row in the split. */
  position?: number;
  prompt?: string;
  /** The question as it was asked, or else the whole prompt. */
  asked?: string;
  text: string;
}

/** What tables write under "error" for a row that has none. */
const NO_ERROR = /^\s*(|0([.,]0+)?|-|false|falsch|no|none|null|nan|n\/?a)\s*$/i;

const hasError = ({ cells }: TableRow): boolean => {
  const error = cells.get('error');
  return typeof error === 'string' ? !NO_ERROR.test(error) : Boolean(error);
};

const unwrapped = (value: unknown): unknown => (Array.isArray(value) ? unwrapped(value[0]) : value);
const textOf = (value: unknown): string | undefined =>
  typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;

function predictionOf({ cells, place }: TableRow, label: string, column: string): Prediction {
  const row = new Row(cells, `${label}, ${place}`);
  // lmms-eval keeps the ids inside `doc`, or inside what it hands its metrics.
  const inner = cells.has('doc_id') ? [...cells.values()].filter((cell) => cell instanceof Object) : [];
  const valuesOf = (name: string): string[] =>
    [cells.get(name), ...inner.map((fields) => fieldOf(fields, name))].flatMap((value) => textOf(value)?.trim() || []);
  const prompt = textOf(cells.get('prompt') ?? cells.get('input'));
  const answer = unwrapped(cells.get(column));
  const [names, position] = [ID_COLUMNS.flatMap(valuesOf), numberIn(cells.get('doc_id'))];
  const text =
    (isRecord(answer) ? jsonText(answer) : textOf(answer)) ??
    row.fail(`it has no "${column}". Give the model's answer, or remove the row so that the item is left out.`);
  if (names.length === 0 && position === undefined) row.fail('it has no id. Add its "question_id".');
  return { place: row.place, names, position, prompt, asked: valuesOf('question')[0] ?? prompt, text };
}

function answerColumn(columns: readonly string[], label: string): string {
  const own = MODEL_COLUMNS.find((name) => columns.includes(name));
  if (own) return own;
  const [likely, plain] = [columns.filter(isAnswerColumn), PLAIN_COLUMNS.filter((name) => columns.includes(name))];
  // LLaVA's files have the model's answer in "text", beside its "prompt".
  const candidates =
    likely.length > 0 ? likely : columns.includes('prompt') && plain.includes('text') ? ['text'] : plain;
  if (candidates.length === 1) return candidates[0]!;
  throw new InputError(
    `${label}: ${quotedList(candidates)} may each be the model's answer. Name that one "prediction".`,
  );
}

/** A row with an "error" is one that the model could not answer, which is not a wrong answer. */
export async function readPredictions(file: SourceFile): Promise<{ predictions: Prediction[]; failures: number }> {
  const needs = 'an id such as question_id or image_id, and an answer, text or caption';
  const rows = await readTable(file, LAYOUTS, { needs });
  const column = answerColumn(columnsOf(rows), file.label);
  const predictions = rows.filter((row) => !hasError(row)).map((row) => predictionOf(row, file.label, column));
  return { predictions, failures: rows.length - predictions.length };
}
