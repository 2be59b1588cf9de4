/** What the official files of the vision benchmarks need before a row of theirs is one item. */
import type { Benchmark } from '../benchmarks/benchmark';
import { Row } from '../benchmarks/row';
import type { SourceFile } from '../data/files';
import { readTable } from '../data/tables/table';
import { InputError } from '../common/errors';
import type { Task } from '../study/study';
import { quotedList } from '../common/words';

export const QUESTIONS_LAYOUT = ['question_id', 'question'];

/** OCR-VQA numbers its splits. */
const SPLIT_NAMES = new Map(Object.entries({ 1: 'train', 2: 'validation', 3: 'test', val: 'validation' }));
const splitName = (name: string): string => SPLIT_NAMES.get(name.toLowerCase()) ?? name.toLowerCase();

export async function rowsOf(
  file: SourceFile,
  { layouts, unnamedColumns, isOwn }: Pick<Benchmark, 'layouts' | 'unnamedColumns' | 'isOwn'>,
): Promise<Row[]> {
  const table = await readTable(file, layouts, unnamedColumns, undefined, isOwn);
  return table.map(({ cells, place, storedImage }) => new Row(cells, `${file.label}, ${place}`, storedImage));
}

/** Some files hold the training rows too. */
export function ofOneSplit(rows: Row[], benchmark: Benchmark, task: Task): { rows: Row[]; split?: string } {
  const names = benchmark.hasImages ? rows.map((row) => splitName(row.firstOf('split') ?? '')) : [];
  const held = [...new Set(names)];
  if (held.length < 2) return { rows };
  const split = splitName(task.split ?? benchmark.fileSplit ?? 'test');
  if (held.includes(split)) return { rows: rows.filter((_, position) => names[position] === split), split };
  throw new InputError(`${task.data}: its rows are of the splits ${quotedList(held)}. Name one as the task's "split".`);
}

export async function withQuestions(rows: readonly Row[], file: SourceFile): Promise<Row[]> {
  const asked = await rowsOf(file, { layouts: [QUESTIONS_LAYOUT] });
  const questions = new Map(asked.map((row) => [row.text('question_id'), row.text('question')]));
  return rows.map((row) => {
    const id = row.text('question_id');
    const question =
      questions.get(id) ?? row.fail(`${file.label} has no question ${id}. Give the file of the same split.`);
    return row.with({ question });
  });
}
