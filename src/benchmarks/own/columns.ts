/** The names that people and trainers give their columns. In each list the first is the one that messages name. */
import { quotedList } from '../../common/words';
import type { Row } from '../row';

export const QUESTION = ['question', 'prompt', 'instruction', 'problem', 'query', 'input', 'question_text'];
export const CONVERSATION = ['messages', 'conversations', 'conversation'];
export const SYSTEM = ['system', 'system_prompt', 'system_message'];
export const INSTRUCTION = ['instruction', 'instructions'];
const PASSAGE = ['passage', 'passages', 'paragraph', 'article', 'document', 'documents', 'story', 'background'];
export const CONTEXT = ['context', 'contexts', ...PASSAGE, 'schema', 'table', 'input', 'inputs'];

const REFERENCE = ['reference', 'references', 'ground_truth', 'gold', 'expected', 'expected_answer', 'ideal'];
/** A list in one of these columns holds several right answers. */
export const ANSWER = ['answer', 'answers', 'correct_answer', 'right_answer', ...REFERENCE];
/** These hold what a trainer teaches the model to write. Beside an answer column, they hold some model's attempt. */
export const COMPLETION = ['completion', 'chosen'];
export const OUTPUT = ['output', 'response', 'target', 'expected_output', ...COMPLETION];

export const filled = (row: Row, columns: readonly string[]): string[] => columns.filter((column) => row.has(column));

/** The column of the right answer: `answer`, or else the only one of the first group that has any. */
export function answerColumn(row: Row, ...groups: (readonly string[])[]): string {
  if (row.has('answer')) return 'answer';
  const found = groups.map((columns) => filled(row, columns)).find(({ length }) => length > 0) ?? [];
  if (found.length > 1) row.fail(`${quotedList(found)} may each hold the right answer. Name that one "answer".`);
  return found[0] ?? groups.flat().find((column) => row.hasColumn(column)) ?? 'answer';
}
