import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { fullRequests } from '../../src/benchmarks/prompts';
import { blobFile } from '../../src/data/files';
import { itemsOf } from '../../src/tasks/tasks';
import { describeWith } from '../support/needs';
import { SHARED } from '../support/paths';

async function itemsIn(name: string, content: string | Uint8Array, task: object = {}, shotRows = '') {
  const sources = {
    file: async (reference: string) => blobFile(reference, new Blob([reference === name ? content : shotRows])),
  };
  const { items, preambles } = await itemsOf(
    { name: 't', benchmark: 'multiple_choice', data: name, ...task },
    { stages: [{}], seed: 0 },
    sources,
  );
  return items.map((item) => ({ id: item.id, ...fullRequests(item, preambles)[0], gold: item.target.gold }));
}
const lines = (...rows: object[]) => rows.map((row) => JSON.stringify(row)).join('\n');

describe('a quiz as people save it', () => {
  const clean = [
    {
      id: '0',
      kind: 'likelihood',
      context: 'Question: Größer, 1,5 oder 2?\nAnswer:',
      continuations: [' 1,5', ' 2'],
      gold: 1,
    },
    {
      id: '1',
      kind: 'likelihood',
      context: 'Question: Say "hi"\nAnswer:',
      continuations: [' hi', ' no', ' bye'],
      gold: 0,
    },
  ];
  const rows = [
    { question: 'Größer, 1,5 oder 2?', choices: ['1,5', 2], answer: 'B' },
    { question: 'Say "hi"', choices: ['hi', 'no', 'bye'], answer: 'hi' },
  ];
  const csv = 'question,A,B,C,answer\n"Größer, 1,5 oder 2?","1,5",2,,B\n"Say ""hi""",hi,no,bye,A\n';
  const semicolons = 'question;A;B;C;answer\nGrößer, 1,5 oder 2?;1,5;2;;B\nSay "hi";hi;no;bye;A\n';
  test.each([
    ['q.jsonl', 'JSON lines', lines(...rows)],
    ['q.json', 'a JSON list', JSON.stringify(rows, null, 2)],
    ['q.json', 'lines under the other ending', `\uFEFF${lines(...rows).replace('\n', '\r\n\r\n')}`],
    ['q.csv', 'commas', csv],
    ['q.CSV', 'a byte-order mark and CRLF', `\uFEFF${csv.replaceAll('\n', '\r\n')}`],
    ['q.csv', 'semicolons', semicolons],
    ['q.txt', 'tabs', semicolons.replaceAll(';', '\t')],
    [
      'q.csv',
      'a title and empty rows',
      `My quiz, first draft;;;;\n\n${semicolons.replace(';B\nSay', ';B\n;;;;\nSay')}\n\n`,
    ],
    ['q.csv', 'other case and padding', semicolons.replace('question;A', ' Question ;a').replace(';;B', '; ; b) ')],
    [
      'q.csv',
      'lists from pandas',
      `,question,choices,answer\n0,"Größer, 1,5 oder 2?","['1,5', '2']",2\n1,Say "hi","['hi', 'no', 'bye']",HI`,
    ],
  ])('%s: %s', async (name, _, content) => {
    expect(await itemsIn(name, content)).toEqual(clean);
  });
});

test.each([
  [
    'quiz.csv',
    'question,A,B,C,D,answer\n"two\nlines",a,b,c,d,A\n\nq,w,x,y,z,E',
    'quiz.csv, line 5: the answer "E" is not one of the 4 choices. Use a letter from A to D, or the choice\'s text.',
  ],
  ['quiz.csv', 'question,A,B,answer\nwell, what,a,b,A', 'line 2: it has 5 cells, and the header has 4'],
  ['quiz.csv', 'question,A,B,answer\n"open,a,b,A\nq,a,b,A', 'line 2: a quotation mark is not closed'],
  ['quiz.csv', 'question,A,B,C,answer\nq,x,,z,A', 'line 2: "B" is missing or empty'],
  ['quiz.csv', 'question,A,B,B,answer\nq,x,y,z,A', 'line 1: two columns are named "b"'],
  ['quiz.csv', 'question,A,B,C,answer\nBlood group?,AB,A,B,B', 'is the letter of choice 2 and the text of choice 3'],
  [
    'quiz.csv',
    'frage;antwort\nq;a',
    'its columns are frage and antwort, but the task needs question, choices and answer; or',
  ],
  ['quiz.csv', 'question,A,B,answer\n', 'the file has no rows'],
  ['quiz.csv', Buffer.from('question,A,B,answer\nGröße,a,b,A', 'latin1'), 'this is not UTF-8 text'],
  ['quiz.xlsx', 'PK', 'this is a workbook'],
  [
    'quiz.jsonl',
    `${lines({ question: 'q', choices: ['a', 'b'], answer: 'A' })}\n{"question": `,
    'quiz.jsonl, line 2: this is not valid JSON',
  ],
  [
    'quiz.jsonl',
    lines({ question: 'q', choices: ['x', 'y'], answer: 1 }),
    'line 1: the answer "1" is not one of the 2 choices',
  ],
  ['quiz.jsonl', lines({ question: 'q', choices: ['x'], answer: 'A' }), 'at least two choices'],
  ['quiz.jsonl', lines({ question: 'q', choices: 'x or y', answer: 'A' }), '"choices" cannot be read'],
  [
    'quiz.json',
    '[{"question": "q", "choices": ["x", "y"], "answer": "A"}, 3]',
    'quiz.json, row 2: a row must be a JSON object',
  ],
])('%s with a fault (%#) is refused', async (name, content, message) => {
  await expect(itemsIn(name, content)).rejects.toThrow(message);
});

test('documents keep their commas and line breaks', async () => {
  const texts = async (name: string, content: string) =>
    (await itemsIn(name, content, { benchmark: 'perplexity' })).map(({ text }) => text);
  expect(await texts('d.csv', 'text\none, two; three\n"four\r\nfive"')).toEqual(['one, two; three', 'four\nfive']);
  expect(await texts('d.txt', 'One.\r\n\r\nTwo.')).toEqual(['One.\n\nTwo.']);
});

describe('shots', () => {
  const three = 'question,A,B,answer\nq1,x,y,A\nq2,x,y,B\nq3,x,y,A';
  const [one, two, last] = [
    'Question: q1\nAnswer: x\n\n',
    'Question: q2\nAnswer: y\n\n',
    'Question: q3\nAnswer: x\n\n',
  ];

  test.each([{}, { shotData: 'shots.csv' }])('never hold the item itself (%j)', async (task) => {
    expect((await itemsIn('q.csv', three, { shots: 2, ...task }, three)).map(({ context }) => context)).toEqual([
      `${two}${last}Question: q1\nAnswer:`,
      `${one}${last}Question: q2\nAnswer:`,
      `${one}${two}Question: q3\nAnswer:`,
    ]);
  });

  test('are refused where there are too few', async () => {
    await expect(itemsIn('q.csv', three, { shots: 3 })).rejects.toThrow('takes 3 shots besides the item itself');
  });
});

test('Okapi rows are cleaned, and German defaults to five shots', async () => {
  const row = (n: number) => ({
    instruction: ` Frage [${n}]  ${n}? `,
    option_a: 'ja',
    option_b: 'a [title] b',
    option_c: null,
    answer: 'B',
  });
  const [first] = await itemsIn('de.jsonl', lines(...[0, 1, 2, 3, 4, 5].map(row)), {
    benchmark: 'arc_challenge',
    language: 'de',
  });
  expect(first.context.split('\n\n')).toHaveLength(6);
  expect(first.context).toMatch(/Answer: a\. {1}b\n\nQuestion: Frage {2}0\?\nAnswer:$/);
  expect(first).toMatchObject({ continuations: [' ja', ' a. b'], gold: 1 });
});

describeWith(['shared'], 'ARC against the real files', () => {
  const arc = (name: string) => readFileSync(join(SHARED, 'data/text/benchmarks/arc', name), 'utf8');

  test('ARC-Easy makes the requests that the harness logged', async () => {
    const items = await itemsIn('e.jsonl', arc('en_easy_validation.jsonl'), { benchmark: 'arc_easy' });
    const made = new Set(
      items.flatMap(({ context, continuations }) => continuations.map((text) => `${context}|${text}`)),
    );
    const logged = arc('en_easy_requests_0shot.jsonl')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).request);
    expect(logged.length).toBeGreaterThan(300);
    expect(logged.filter(({ context, continuation }) => !made.has(`${context}|${continuation}`))).toEqual([]);
  });

  test("every row of Okapi's German test set is read", async () => {
    const items = await itemsIn('de.json', arc('de_okapi_challenge_test.json'), {
      benchmark: 'arc_challenge',
      shots: 0,
    });
    expect(items).toHaveLength(1169);
  });
});

test('a choice after a gap is not lost', async () => {
  await expect(itemsIn('q.csv', 'question,A,B,C,D,E,answer\nq,x,y,,,z,A')).rejects.toThrow('"C" is missing or empty');
});

test('a long text is cut at paragraphs into documents, and loses nothing', async () => {
  const book = `${'word '.repeat(1500)}\n\n`.repeat(7);
  const texts = (await itemsIn('book.txt', book, { benchmark: 'perplexity' })).map(({ text }) => text);
  expect(texts.map(({ length }) => length / 7502)).toEqual([2, 2, 2, 1]);
  expect(texts.join('')).toBe(book);
});
