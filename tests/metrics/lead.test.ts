import { describe, expect, test } from 'vitest';
import { range } from '../../src/common/numbers';
import { cutOf, CUTS } from '../../src/lessons/cuts';
import { leadOf } from '../../src/report/lead';
import { reportOf } from '../../src/report/report-of';
import { verdictsOf } from '../../src/report/verdicts/verdicts';
import { withTerms } from '../../src/ui/terms/glossary';
import { recorded } from '../support/lessons';
import { imported, scoredResult, seeded } from '../support/results/results';
import { write } from '../support/studies';

const right = (percent: number) => range(100).map((item) => (item < percent ? 100 : 0));

/** Each task's scores by stage. The first stage has learned them all. */
const lead = (...tasks: number[][]) =>
  leadOf(
    reportOf(
      scoredResult(
        tasks.map((scores) => scores.map(right)),
        tasks[0].map((_, stage) => (stage ? [] : range(tasks.length))),
      ),
    ),
  ).join(' ');

describe('the sentences that a report leads with', () => {
  test.each([
    [
      [[80, 50]],
      'The model forgot some of what it knew. It got clearly worse at "t0", where its score fell from 80.0 to 50.0.',
    ],
    [
      [
        [80, 50],
        [20, 70],
      ],
      /^The model learned some things and forgot others\..* clearly better at "t1", where its score rose from 20.0 to 70.0\.$/,
    ],
    [
      [
        [80, 50],
        [90, 10],
        [70, 40],
      ],
      /worse at "t1", "t0" and "t2", and most at "t1"/,
    ],
    [[[50, 90, 50]], /fell from 90.0 at "s1" to 50.0\.$/],
    [
      [[10, 90, 60]],
      /^The model learned some things and forgot others\. It fell clearly below its best .* rose from 10.0 to 60.0\.$/,
    ],
    [
      [[80, 77]],
      /^It is not clear whether the model forgot\. On "t0", its score fell from 80.0 to 77.0, but that may be noise\.$/,
    ],
    [
      [[80, 20, 80]],
      /^Nothing was clearly forgotten\. Along the way it dipped on "t0", where its score fell from 80.0 to 20.0 at "s1"\./,
    ],
    [[[0, 0]], 'These scores cannot show whether the model forgot.'],
    [[[80]], /^$/],
  ])('for %j', (tasks, words) => {
    expect(lead(...tasks)).toMatch(words);
  });

  test.each([
    [
      'a last score that is missing',
      'stage,arc,arc stderr\nbase,60,1\nmid,20,1\nlast,,',
      /^The model forgot .* from 60.0 to 20.0 at "mid"/,
    ],
    [
      'error bars on one task',
      'stage,arc,arc stderr,gsm8k\nbase,60,1,80\ntuned,54,1,10',
      /"arc".* scores worse at "gsm8k"/,
    ],
    ['unlike units', 'stage,acc,eval_loss\nbase,60,1.0\ntuned,56,4.5', /"eval_loss"\. On "acc", its score fell/],
    ['an error rate', 'stage,wer\nbase,8\ntuned,30', /its score, which is better when low, rose/],
    ['a fall that rounds to nothing', 'stage,arc\nbase,60.02\ntuned,60.01', /^No score ends worse than it began\.$/],
  ])('for a table with %s', async (_, table, words) => {
    expect(leadOf(await imported([write('t.csv', table)])).join(' ')).toMatch(words);
  });

  test('a language transfer names its languages', () => {
    expect(leadOf(reportOf(cutOf(recorded('languages'), CUTS.languages.plain))).join(' ')).toMatch(
      /worse at English text, where its perplexity rose from 23.55 to 25.58\..* Bulgarian text, .* 12.48 to 9.24\.$/,
    );
  });

  test('they say that it forgot exactly when a verdict does', () => {
    const headlines = range(150).map((seed) => {
      const random = seeded(seed);
      const scores = range(2).map(() => range(3).map(() => right(55 + 25 * random() ** 3)));
      const report = reportOf(scoredResult(scores, [[], [0], [1]]));
      const isForgotten = verdictsOf(report).some(({ kind, title }) => kind === 'loss' && title === 'Forgotten');
      expect(/^The model (forgot|learned)/.test(leadOf(report)[0]), `seed ${seed}`).toBe(isForgotten);
      return leadOf(report)[0];
    });
    expect(new Set(headlines).size).toBeGreaterThan(3);
  });
});

test('a term explains itself once, and never inside a name', () => {
  const text = 'Perplexity on "base noise" is noise, and the noise floor of base-2 is no perplexity.';
  const pieces = withTerms(text);
  expect(pieces.map((piece) => piece.text).join('')).toBe(text);
  expect(pieces.filter(({ meaning }) => meaning).map((piece) => piece.text)).toEqual([
    'Perplexity',
    'noise',
    'noise floor',
  ]);
});
