import { expect, test } from 'vitest';
import { blobFile } from '../../src/data/files';
import { guessTask } from '../../src/tasks/guess-task';

test.each([
  ['news-de.jsonl', '{"text": "Hallo"}', 'perplexity', 'de'],
  ['quiz.csv', 'question,A,B,answer\nq,x,y,A', 'multiple_choice', undefined],
  ['quiz.jsonl', '{"question": "q", "choices": ["x", "y"], "answer": "A"}', 'multiple_choice', undefined],
  ['capitals.csv', 'question,answer\nOf Peru?,Lima', 'question_answer', undefined],
  ['gsm8k_English.jsonl', '{"question": "1 + 1?", "answer": "#### 2"}', 'gsm8k', 'en'],
  ['arc-easy.jsonl', '{"question": "q", "choices": {}, "answerKey": "A"}', 'arc_easy', undefined],
  ['mgsm_de.tsv', 'Wie viele?\t18\nUnd hier?\t3', 'gsm8k', 'de'],
  ['dev-bg.tsv', 'Вали.\tМокро е.\tentailment', 'xnli', 'bg'],
])('%s is guessed', async (name, content, benchmark, language) => {
  expect(await guessTask(blobFile(name, new Blob([content])), `./${name}`)).toMatchObject({
    task: { benchmark, language },
  });
});
