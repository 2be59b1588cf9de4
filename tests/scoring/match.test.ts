import fc from 'fast-check';
import { expect, test } from 'vitest';
import { summariseCell } from '../../src/metrics/cell';
import { numeralsIn } from '../../src/scoring/words';
import { scoreText } from '../../src/scoring/scores';

const score = (rule: string, language: string, text: string, answer: string) =>
  scoreText({ kind: 'text', rule, language, answers: [answer] }, text);

test.each([
  ['gsm8k', 'de', 'Es sind 2.125 Steine.', '2125', 0, 100],
  ['gsm8k-fork', 'bg', 'Общо 2 125 блокчета', '2125', 0, 100],
  ['gsm8k', 'de', '1,5 Euro', '15', 0, 0],
  ['mgsm', 'de', '1,5 Euro', '15', 100, 100],
  ['mgsm', 'de', '2125,00 €', '2,125', 0, 100],
  ['gsm8k', 'en', 'It is 2.125.', '2125', 0, 0],
  ['gsm8k', 'en', 'on day 5 100 left', '100', 0, 100],
  ['gsm8k', 'en', 'So 10-5', '5', 0, 100],
  ['gsm8k', 'en', 'It is −5.', '5', 0, 0],
  ['gsm8k', 'en', '#### 18\nNext, 7 more', '18', 100, 100],
  ['gsm8k', 'en', '#### 18.', '18', 100, 100],
  ['gsm8k-fork', 'bg', '#### 18.', '18', 0, 100],
  ['gsm8k', 'en', 'No idea.', '18', 0, 0],
  ['triviaqa-fork', 'bg', ' „София“', 'София', 0, 100],
  ['triviaqa-fork', 'bg', ' СОФИЯ!', 'София', 100, 100],
  ['triviaqa-fork', 'bg', '  София', 'София', 0, 100],
  ['triviaqa', 'en', ' the Danube', 'Danube', 0, 100],
  ['triviaqa', 'en', ' USA', 'U.S.A.', 100, 100],
  ['triviaqa', 'en', ' Sofiana', 'Sofia', 0, 0],
  ['words', 'en', ' The „Danube“!', 'danube', 100, 100],
  ['words', 'en', 'It is a kettle.', 'kettle', 100, 100],
  ['words', 'en', 'Vitamin', 'vitamin A', 0, 0],
  ['words', 'en', '', '?', 0, 0],
  ['words', 'en', ' ?', '?', 100, 100],
  ['words', 'de', 'Die Donau.', 'Donau', 100, 100],
  ['words', 'de', 'Es sind 2.125 Steine.', '2125', 100, 100],
  ['words', 'bg', 'Общо 2 125 блокчета', '2125', 100, 100],
  ['words', 'de', '1,5 Euro', '15', 0, 0],
  ['words', 'de', 'Mu\u0308nchen', 'München', 100, 100],
])('%s in %s: %j against %j', (rule, language, text, answer, strict, lenient) => {
  expect(score(rule, language, text, answer)).toEqual({ score: strict, lenient, text });
});

test('a number is read back as Intl writes it in each language', () => {
  fc.assert(
    fc.property(
      fc.constantFrom('en', 'de', 'bg'),
      fc.integer(),
      fc.constantFrom(1, 10, 100),
      fc.nat(2),
      (language, whole, parts, digits) => {
        const written = (whole / parts).toLocaleString(language, { minimumFractionDigits: digits });
        expect(numeralsIn(`x = ${written}.`, language)).toEqual([String(whole / parts)]);
      },
    ),
    { numRuns: 2000 },
  );
});

test('a cell has the lenient score beside the strict one', () => {
  const items = ['#### 18', 'It is 18.', '17', '#### 17'].map((text) => ({
    id: '',
    ...score('gsm8k', 'en', text, '18'),
  }));
  expect(summariseCell(items)).toMatchObject({ estimate: 25, lenient: 50 });
});
