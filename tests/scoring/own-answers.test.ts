import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { itemScores, scoreCell } from '../../src/result/scores';
import { scoreText } from '../../src/scoring/scores';
import { FIXTURES } from '../support/paths';
import { agreement, labelledReplies, RULES } from '../support/results/replies';
import { ranHere } from '../support/results/results';

/** "known" is wrong, but right under the lenient score. */
function mark(question: string, answer: string | string[], reply: string, language = 'en') {
  const { score, lenient } = scoreText(
    { kind: 'text', rule: 'words', answers: [answer].flat(), language },
    reply,
    question,
  );
  return { '100,100': 'right', '0,100': 'known', '0,0': 'wrong' }[`${score},${lenient}`];
}

interface Case {
  question: string;
  answer: string | string[];
  language?: string;
  right: string[];
  known?: string[];
  wrong: string[];
}

const CASES: Case[] = [
  {
    question: 'Classify: my money has not arrived.',
    answer: 'top_up',
    right: ['top_up', 'The label is `top_up`.'],
    wrong: ['top_up_failed', 'pending_top_up'],
  },
  {
    question: 'Which state has Richmond as its capital?',
    answer: 'Virginia',
    right: ['B) Virginia', 'Maybe Virginia.'],
    wrong: ['West Virginia', 'A) Virginia B) Ohio C) Texas', "I don't know. Maybe Virginia, maybe Ohio."],
  },
  {
    question: 'Is this positive, negative or neutral? I loved it.',
    answer: 'positive',
    right: ['Positive.'],
    wrong: ['positive negative neutral', 'A) positive B) negative C) neutral'],
  },
  {
    question: 'Fix grammar, case and punctuation.\n\nshe ate a apple on day 3',
    answer: 'She ate an apple on day 3.',
    right: ['Here it is: She ate an apple on day 3.'],
    wrong: ['she ate a apple on day 3'],
  },
  {
    question: 'What is the capital of Australia?',
    answer: 'Canberra',
    right: [
      'The capital of Australia is Canberra.',
      '**Canberra**',
      '"canberra"!',
      'Sure! It is _Canberra_.',
      'Canberra, Australia',
      'Canberra, not Sydney.',
      "It isn't Sydney but Canberra.",
      'Canberra. Sydney is the largest city, and Melbourne was once the capital.',
      'Australia is a large country. Its capital is Canberra.',
      'Many think of Sydney, but the capital of Australia is Canberra.',
      'Canberra is not only the capital, it is also a garden city.',
      'What is the capital of Australia?\nCanberra',
      '<think>Sydney or Perth?</think>Canberra',
      'The answer is:\n\nCanberra',
      'Canberra is the capital and Sydney is the largest city.',
    ],
    known: ['{"intent": "capital", "item": "Canberra", "order": 1}', '{"intent": "delivery", "item": "Canberra", "ord'],
    wrong: [
      '',
      'The capital is not Canberra.',
      "Canberra isn't the capital.",
      'Canberra is wrong.',
      'Sydney or Canberra',
      'Canberra or maybe Sydney',
      'It is either Canberra or Sydney.',
      'Canberra and Sydney',
      'Canberra/Sydney',
      'Sydney, Canberra, Melbourne',
      'Canberra, Sydney, Melbourne',
      'The capitals are Sydney, Perth and Canberra.',
      '1. Canberra\n2. Sydney',
      'Sydney. Canberra is a city nearby.',
      'The capital of Australia is Sydney, which is north of Canberra.',
      'Sydney is the capital of Australia. Canberra is a city in Australia.',
      'Sydney rather than Canberra.',
      'Is it Canberra?',
      "I don't know whether it is Canberra.",
      'Canberra is nice. The answer is Sydney.',
      '{"item": "not Canberra"}',
    ],
  },
  {
    question: 'Is it red or blue?',
    answer: 'red',
    right: ['Red.', 'It is red, not blue.', 'It is not blue. It is red.'],
    wrong: [
      'Is it red or blue?',
      'red or blue',
      'It is red and blue.',
      'Blue. Red is warmer.',
      'It is blue, though red is nice.',
      'Red, blue',
    ],
  },
  {
    question: 'Which is larger, Mars or Venus?',
    answer: 'Venus',
    right: ['Venus is larger than Mars.', 'Venus, since Mars is small.', 'The larger is Venus.'],
    known: ['Venus is a planet.'],
    wrong: ['Mars is larger than Venus.', 'Mars and Venus are planets.'],
  },
  {
    question: 'Is a whale a fish?',
    answer: 'No',
    right: ['No.', 'No, a whale is a mammal.', "No it isn't", 'A whale is not a fish.', 'The answer is no.', 'False'],
    known: ['{"answer": "no"}'],
    wrong: [
      'Yes, there is no doubt.',
      'Is a whale a fish?',
      'Yes and no.',
      'yes or no',
      'No idea.',
      'A whale is a fish.',
      "I don't know if a whale is a fish.",
    ],
  },
  {
    question: 'Does ice float?',
    answer: 'Yes, it does.',
    right: ['Yes', 'Ice floats because it is light.'],
    wrong: ['Does ice float', 'No.', 'Ice does not float.'],
  },
  {
    question: 'What is 6 times 7?',
    answer: '42',
    right: [
      '6 x 7 = 42',
      'Forty-two.',
      '42.0',
      '6 * 5 = 30, and 30 + 12 = 42.',
      '$\\boxed{42}$',
      '42. Half of that is 21.',
    ],
    wrong: [
      '-42',
      '42.5',
      '420',
      '1/42',
      '41 or 42',
      '41, 42, 43',
      '40-42',
      '6 x 7 = 42\n42 + 6 = 48',
      '6 times 7 is 48, and 42 is less.',
      '42 million',
    ],
  },
  {
    question: 'What colour is the ring?',
    answer: 'red',
    right: ['a red ring', 'It is dark red.'],
    known: ['a small red star'],
    wrong: ['red and', 'The colour of the ring is blue, and its edge is red.'],
  },
  { question: 'What is 6 times 1?', answer: '6', right: ['6', '6 times 1 is 6.'], wrong: ['6 times 1 is 7.'] },
  { question: 'Two minus seven?', answer: '-5', right: ['It is −5.', '2 - 7 = -5'], wrong: ['5', '- 5 -'] },
  { question: 'Write 7 in words.', answer: 'seven', right: ['7 is seven.'], wrong: ['7'] },
  { question: 'Which sign?', answer: '<', right: ['<', 'It is `<`.'], wrong: ['>', '<=', ''] },
  { question: 'Which language?', answer: 'C++', right: ['It is **C++**.', 'c++'], wrong: ['C#', 'C', 'C+'] },
  { question: 'Which language?', answer: 'C', right: ['The C language'], wrong: ['C#', 'C++'] },
  { question: 'Which mark ends a line?', answer: ';', right: [';', 'It is ";".'], wrong: [':', 'One; two'] },
  { question: 'Symbol of iodine?', answer: 'I', right: ['The symbol is I.'], wrong: ['I am sorry.'] },
  {
    question: 'Which vitamin?',
    answer: 'vitamin A',
    right: ['Vitamin A is the one.'],
    wrong: ['Vitamin', 'vitamin B'],
  },
  { question: 'Which is not a fruit?', answer: 'leek', right: ['The leek is not a fruit.'], wrong: ['Not the leek.'] },
  { question: 'Where?', answer: ['USA', 'America'], right: ['In the U.S.A.', 'USA or America'], wrong: ['Usage'] },
  {
    question: 'What is the capital of Peru?',
    answer: 'The capital of Peru is Lima.',
    right: ['Lima', 'Lima is the capital.'],
    wrong: ['The capital of Peru is Cusco.', 'Peru'],
  },
  {
    question: 'Boats longer than 9',
    answer: 'SELECT * FROM boats WHERE length > 9',
    right: [
      'select * from boats where length>9;',
      'Here it is:\n```sql\nSELECT *\nFROM boats\nWHERE length > 9\n```\nIt lists them.',
    ],
    wrong: ['SELECT * FROM boats WHERE length >= 9', 'SELECT * FROM boats WHERE length > 9\nAND width < 2'],
  },
  { question: 'The first?', answer: 'xs[0]', right: ['Use `xs[0]`.'], wrong: ['xs(0)', 'xs[0] + 1'] },
  {
    question: 'The order as JSON',
    answer: '{"item": "lamp", "ids": [1.50, 12345678901234567890]}',
    right: [
      '{"ids":[1.5,12345678901234567890],\n"item":"lamp"}\n',
      '<tool_call>{"item": "lamp", "ids": [15e-1, 12345678901234567890]}</tool_call>',
    ],
    known: [
      '```json\n{"item": "lamp", "ids": [1.5, 12345678901234567890]}\n```',
      'Here: {"item": "lamp", "ids": [1.5, 12345678901234567890]}.',
      "{'item': 'lamp', 'ids': [1.5, 12345678901234567890]}",
    ],
    wrong: [
      '{"item": "lamp", "ids": [1.5, 12345678901234567891]}',
      '{"item": "Lamp", "ids": [1.5, 12345678901234567890]}',
      '{"item": "lamp", "ids": ["1.5", 12345678901234567890]}',
      '{"item": "lamp", "ids": [1.5, 12345678901234567890]',
    ],
  },
  { question: 'List them', answer: '["a", "b"]', right: ['["a","b"]'], wrong: ['a', '["b", "a"]'] },
  {
    question: 'Was ist die Hauptstadt von Österreich?',
    answer: 'Wien',
    language: 'de',
    right: ['Die Hauptstadt von Österreich ist Wien.', 'Nicht Graz, sondern Wien.', 'Wien, eine Stadt an der Donau.'],
    wrong: [
      'Wien ist es nicht.',
      'Es ist nicht Wien.',
      'Graz oder Wien',
      'Die Hauptstadt von Österreich ist Graz. Wien ist größer.',
    ],
  },
  {
    question: 'Коя е столицата на България?',
    answer: 'София',
    language: 'bg',
    right: ['Столицата на България е София.', '„София“'],
    wrong: [
      'Столицата не е София.',
      'София не е столицата.',
      'София или Пловдив',
      'Столицата на България е Варна, а София е град.',
    ],
  },
  {
    question: 'Кой орган изпомпва кръвта?',
    answer: 'сърце',
    language: 'bg',
    right: ['Сърцето.'],
    wrong: ['Черният дроб.'],
  },
  {
    question: 'Китът риба ли е?',
    answer: 'не',
    language: 'bg',
    right: ['Не, бозайник е.'],
    wrong: ['Да.', 'Не знам.'],
  },
  {
    question: 'Quelle est la capitale de la France ?',
    answer: 'Paris',
    language: 'fr',
    right: ['La capitale de la France est Paris.'],
    wrong: ["Ce n'est pas Paris.", 'Lyon ou Paris'],
  },
  {
    question: '中国的首都是哪里？',
    answer: '北京',
    language: 'zh',
    right: ['中国的首都是北京。'],
    wrong: ['不是北京。', '上海'],
  },
];

describe.each(CASES)('$question $answer', ({ question, answer, language, right, known = [], wrong }) => {
  const expected = Object.entries({ right, known, wrong }).flatMap(([name, replies]) =>
    replies.map((reply) => [reply, name]),
  );
  test.each(expected)('%j is %s', (reply, name) => expect(mark(question, answer, reply, language)).toBe(name));
});

test('the reference itself is right, and no reply is right without being known', () => {
  const piece = fc.constantFrom(...'not|or|Paris|a|The|is|yes|no|3|-|=|.|,|?|\n|**|{|"|(|C++|е|1. |北'.split('|'));
  const text = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.array(piece).map((pieces) => pieces.join(' ')),
  );
  fc.assert(
    fc.property(text, text, text, fc.constantFrom('en', 'de', 'bg', 'zh'), (question, typed, reply, language) => {
      const answer = typed.trim() || 'x';
      expect(mark(question, answer, ` ${answer}\n`, language)).toBe('right');
      expect(mark(question, answer, reply, language)).toBeDefined();
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('JSON is right in any order and spacing, and wrong with one more member', () => {
  fc.assert(
    fc.property(fc.dictionary(fc.string({ maxLength: 3 }), fc.jsonValue({ maxDepth: 2 })), (fields) => {
      const reversed = Object.fromEntries(Object.entries(fields).reverse());
      expect(mark('', JSON.stringify(fields), JSON.stringify(reversed, null, 2))).toBe('right');
      expect(mark('', JSON.stringify(fields), JSON.stringify({ ...fields, another: 1 }))).toBe('wrong');
    }),
    { seed: 1 },
  );
});

test('of the predictions with signs, only the same JSON in another order is right', async () => {
  const [data, t] = ['annotations', 'predictions'].map((name) => join(FIXTURES, `own-rows/signs.${name}.jsonl`));
  const { result } = await ranHere({
    stages: [{ name: 's', outputs: { t }, learned: ['t'] }],
    tasks: [{ name: 't', benchmark: 'question_answer', data }],
  });
  const scores = itemScores(result)[0][0];
  expect(scores.map(({ score }) => score)).toEqual([0, 0, 0, 0, 0, 100]);
  expect(scores.map(({ lenient }) => lenient)).toEqual([0, 0, 0, 0, 0, 100]);
});

test('a stored item is scored beside its question', () => {
  const target = { kind: 'text', rule: 'words', answers: ['no'], language: 'en' };
  const items = [{ id: '0', preamble: 0, requests: [], target, question: 'Is a whale a fish?' }];
  const [{ score }] = scoreCell({ preambles: [''], items }, [[{ kind: 'generation', text: 'A whale is not a fish.' }]]);
  expect(score).toBe(100);
});

test.each([
  ['development', { agreed: 227, missed: 8, passed: 5 }],
  ['held-out', { agreed: 232, missed: 7, passed: 1 }],
])('the rule agrees with the labels of the %s replies as docs/numbers.md says', (part, expected) => {
  expect(agreement(labelledReplies(part), RULES.score)).toMatchObject(expected);
});
