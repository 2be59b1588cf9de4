import { expect, test } from 'vitest';
import { BUNDLED_PASSAGES } from '../../src/study/study';
import { write } from '../support/studies';
import { prepared } from '../support/tasks';

const chat = {
  source: '{% for m in messages %}<{{ m.role }}>{{ m.content }}{% endfor %}<assistant>',
  specialTokens: {},
};
const questions = "question,answer\nCapital of Bulgaria?,\"['Sofia', 'София']\"\nWhat is [1] + [1]?,[2]\n";

test("a question takes ARC's prompt, or in a chat is the user's turn as typed", async () => {
  const task = { benchmark: 'question_answer', data: write('q.csv', questions) };
  const { items } = await prepared(task);
  expect(items[0].requests).toEqual([
    { kind: 'generation', context: 'Question: Capital of Bulgaria?\nAnswer:', stops: ['\n'], maxTokens: 64 },
  ]);
  expect(items.map(({ target }) => target.answers)).toEqual([['Sofia', 'София'], ['[2]']]);
  expect((await prepared({ ...task, maxTokens: 5 }, {}, undefined, chat)).items[0].requests).toEqual([
    { kind: 'generation', context: '<user>Capital of Bulgaria?<assistant>', stops: [], maxTokens: 5 },
  ]);
});

test.each([
  ['winogrande', { sentence: 'No blank.', option1: 'a', option2: 'b', answer: 1 }, 'the sentence has no blank'],
  ['gsm8k', { question: 'q', answer: '18' }, 'the answer has no result. End it with a line such as "#### 18"'],
  [
    'mmlu',
    { question: 'q', subject: 's', choices: ['a', 'b'], answer: 0 },
    '"choices" cannot be read. Write it as a list of four',
  ],
  [
    'mmlu',
    { question: 'q', subject: 's', choices: [1, 2, 3, 4], answer: 4 },
    'the answer "4" is not one of the 4 choices',
  ],
  ['mathqa', { Problem: 'q', options: '1 or 2', correct: 'a' }, 'its options cannot be told apart. Write them as'],
  ['xnli', { premise: 'p', hypothesis: 'h', label: -1 }, 'the answer "-1" is not one of the 3 choices'],
  ['triviaqa', { question: 'q', answer: 'Sofia' }, '"answer" cannot be read'],
  ['question_answer', { question: 'q', answer: [] }, '"answer" cannot be read'],
])('a bad row of %s is refused (%#)', async (benchmark, row, message) => {
  await expect(prepared({ benchmark, shots: 0, data: write('rows.jsonl', row) })).rejects.toThrow(
    `rows.jsonl, line 1: ${message}`,
  );
});

test('a subject with too few shots is named', async () => {
  const row = (subject: string) => ({ question: subject, subject, choices: [1, 2, 3, 4], answer: 'B' });
  const task = {
    benchmark: 'mmlu',
    shots: 1,
    data: write('a.json', [row('world_religions')]),
    shotData: write('b.json', [row('law')]),
  };
  await expect(prepared(task)).rejects.toThrow('only 0 rows on world religions');
});

test('the bundled passages are parallel, marked as model-written, and kept out of a chat template', async () => {
  const inLanguage = (language: string) =>
    prepared({ benchmark: 'perplexity', language, data: BUNDLED_PASSAGES }, {}, undefined, chat);
  const [en, de, bg] = await Promise.all(['en', 'de', 'bg'].map(inLanguage));
  for (const { items, provenance } of [en, de, bg]) {
    expect(items.map(({ id }) => id)).toEqual(en.items.map(({ id }) => id));
    expect(new Set(items.map(({ requests }) => requests[0].text)).size).toBeGreaterThanOrEqual(40);
    expect(provenance.data.name).toContain('model-written');
  }
  expect(bg.items.filter(({ requests }) => /[a-z]/i.test(requests[0].text))).toEqual([]);
  await expect(inLanguage('fr')).rejects.toThrow('the bundled passages are in "en", "de" and "bg", not in "fr"');
});
