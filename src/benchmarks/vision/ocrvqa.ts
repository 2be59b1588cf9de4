/** Questions on book covers. lmms-eval has no such task, so it takes the prompt of the other short answers. */
import type { HubSource } from '../benchmark';
import { textTarget } from '../prompts';
import type { Row } from '../row';
import { imageBenchmark, SHORT_ANSWER, textsIn } from './vision';

const source = (split: string): HubSource => ({
  repository: 'howard-hou/OCR-VQA',
  split,
  columns: ['image_id', 'questions', 'answers'],
  listColumn: 'questions',
  description: `the ${split} split`,
});

/** A record is a book with several questions. These have no ids, so they are counted from 0 within it. */
function questionsOf(book: Row, position: number): Row[] {
  if (!book.has('questions')) return [book];
  const [questions, answers] = [textsIn(book, 'questions'), textsIn(book, 'answers')];
  if (questions.length !== answers.length) {
    book.fail(`"questions" has ${questions.length} entries, and "answers" ${answers.length}. Give each its answer.`);
  }
  const name = book.firstOf('image_id', 'id');
  return questions.map((question, index) =>
    book.with({ image_id: name, question_id: `${name ?? position}-${index}`, question, answers: answers[index] }),
  );
}

export const ocrvqa = imageBenchmark({
  title: 'OCR-VQA',
  layouts: [
    ['questions', 'answers'],
    ['question', 'answers'],
    ['question', 'answer'],
    ['question_id', 'answer'],
  ],
  splits: { validation: source('validation'), test: source('test') },
  fileSplit: 'validation',
  scorers: { lower_case: 'exact match (lower_case)' },
  filesOfId: (id) => ['jpg', 'png', 'gif'].map((ending) => `${id}.${ending}`),
  regroup: (rows) => rows.flatMap(questionsOf),
  recognises: (row) => row.has('questions') || row.firstOf('dataset_name') === 'ocrVQA',
  prompt: (question) => question + SHORT_ANSWER,
  // An answer may be a book's whole title.
  maxTokens: 128,
  ask(row, { language }) {
    if (row.has('questions') && !row.has('answers')) row.leaveOut('one of its questions has an empty answer.');
    const answers = textsIn(row, row.has('answers') ? 'answers' : 'answer');
    return { id: row.firstOf('question_id', 'id'), target: textTarget(answers, 'ocrvqa', language) };
  },
});
