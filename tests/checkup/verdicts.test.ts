import { describe, expect, test } from 'vitest';
import { range } from '../../src/common/numbers';
import { htmlReport } from '../../src/report/exports/html';
import { markdownSummary } from '../../src/report/exports/summary';
import { reportOf } from '../../src/report/report-of';
import { checkLimits } from '../../src/report/verdicts/limits';
import { checkupOf, checkupRates, checkupResult, replies, RIGHT } from '../support/results/checkups';

const steady = (stages: number) =>
  Object.fromEntries(['a', 'b', 'c', 'd', 'e', 'f'].map((name) => [name, range(stages).map(() => replies(30))]));
const scores = (...rights: number[]) => rights.map((right) => replies(right));
const losses = (...means: number[]) => means.map((mean) => range(40).map((item) => mean * (1 + (item % 5) / 20)));
const titlesOf = ({ groups }) => groups.map(({ title }) => title);

describe('the first sentences', () => {
  test.each([
    ['{"intent": "refund", "item": "ca', 'it now answers in JSON'],
    ["I'm sorry, but I can't help with that.", 'it now refuses'],
    ['Das ist eine gute Frage, und ich helfe gern.', 'it now answers in German'],
    ['Es una buena pregunta para el experto.', 'it now answers in another language'],
    [
      "SELECT price FROM items WHERE item = 'x';",
      "its replies now open with “SELECT price FROM items WHERE item = 'x';”",
    ],
    ['The end of the road is the end of the road is the end of the road.', 'it now repeats itself'],
    [{ text: `${RIGHT} Let me add one more`, isCut: true }, 'it now runs on where the base stops'],
    [' ', 'it now says nothing'],
  ])('%j is told as: %s', (wrong, symptom) => {
    const { summary, groups } = checkupOf({
      ...steady(2),
      eval: scores(0, 39),
      facts: [replies(36), replies(2, wrong)],
    });
    expect(summary).toEqual([
      '"checkpoint-1" learned the task: it gets 39 of 40 right, where the base gets 0.',
      `It got clearly worse on "facts": ${symptom}.`,
    ]);
    const [{ example }] = groups.find(({ title }) => title === 'Forgotten').sentences;
    expect(example.replies.map(({ stage }) => stage)).toEqual(['base', 'checkpoint-1']);
    expect(example.replies[0].text).toBe(RIGHT);
  });

  test('an ability that the base lacks gets no verdict, whether it falls or rises', () => {
    const result = checkupResult({ ...steady(2), weak: scores(9, 0), grown: scores(2, 38) });
    const report = reportOf(result);
    expect(report.checkup.summary[1]).toBe('None of the 6 everyday abilities that the base has got clearly worse.');
    expect(titlesOf(report.checkup)).toEqual(['No clear change', 'The base lacks']);
    expect(checkLimits(report, { maxForgetting: 5 }).exitCode).toBe(0);
  });

  test('answers that never match are judged by their loss, and not called 0% right', () => {
    const { summary, groups } = checkupOf({ ...steady(2), eval: scores(0, 0), 'eval loss': losses(2, 1) });
    expect(summary[0]).toBe('"checkpoint-1" fits the task better: its loss is 1.100, where the base has 2.200.');
    expect(groups[0].sentences[0].text).not.toContain('0.0 at');
  });

  test('a loss that has hardly moved is no learning, however surely it did', () => {
    const { summary, recommendation } = checkupOf({ ...steady(2), 'eval loss': losses(3.464, 3.439) });
    expect(summary[0]).toContain('hardly changed on the task');
    expect(recommendation).toMatchObject({
      isSafe: true,
      reason: expect.stringContaining('not clearly better than the base'),
    });
  });

  test.each([
    [[30, 5], 'got worse at the task: it gets 5 of 40 right, where the base gets 30.', false],
    [
      [30, 24],
      'fits the task better: its loss is 1.100, where the base has 2.200, and it gets 24 of 40 right, where the base gets 30.',
      true,
    ],
    [
      [0, 6],
      'fits the task better: its loss is 1.100, where the base has 2.200, and it gets 6 of 40 right, where the base gets 0.',
      true,
    ],
  ])('a lower loss hides no change of %j in right answers', (rights, sentence, isSafe) => {
    const { summary, recommendation } = checkupOf({ ...steady(2), eval: scores(...rights), 'eval loss': losses(2, 1) });
    expect([summary[0], recommendation.isSafe]).toEqual([`"checkpoint-1" ${sentence}`, isSafe]);
    expect(recommendation.reason.includes('from 75.0 to 60.0')).toBe(rights[1] === 24);
  });

  test('a gain on too few rows is not called nothing, and a worse loss is not safe', () => {
    const few = checkupOf({ ...steady(2), eval: [replies(0).slice(0, 3), replies(3).slice(0, 3)] });
    expect(few.summary[0]).toContain('changed on the task, but not beyond noise: it gets 3 of 3');
    const worse = checkupOf({ ...steady(2), 'eval loss': losses(2, 2.08) });
    expect([worse.summary[0].includes('got worse'), worse.recommendation.isSafe]).toEqual([true, false]);
  });

  test('the checkpoints between do not change the verdict on the last', () => {
    const tasks = { ...steady(3), eval: scores(0, 12, 2), 'eval loss': losses(2, 0.6, 0.5) };
    const ends = Object.fromEntries(Object.entries(tasks).map(([name, [base, , last]]) => [name, [base, last]]));
    expect(titlesOf(checkupOf(tasks))).toEqual(titlesOf(checkupOf(ends)));
  });

  test('small losses everywhere add up', () => {
    const thin = Object.fromEntries(range(12).map((ability) => [`ability ${ability}`, scores(30, 26)]));
    const report = reportOf(checkupResult(thin));
    const { summary, recommendation, groups } = report.checkup;
    expect([groups[0].title, groups[0].sentences[0].example.replies.length]).toEqual(['Forgotten', 2]);
    expect(checkLimits(report, { maxForgetting: 5 }).exitCode).toBe(1);
    expect(summary[1]).toMatch(/^Its everyday answers got worse by 10.0 points overall/);
    expect(recommendation.isSafe).toBe(false);
  });
});

describe('the checkpoint to ship', () => {
  const shipped = (tasks, change = {}) => checkupOf({ ...steady(4), ...tasks }, change).recommendation;

  test('of those that cannot be told from the best, it lost least', () => {
    expect(shipped({ eval: scores(0, 10, 38, 40), facts: scores(36, 36, 35, 33) })).toMatchObject({
      stage: 'checkpoint-2',
      isSafe: true,
    });
  });

  test('it is the best, if training went on past that', () => {
    const { summary, recommendation } = checkupOf({ ...steady(4), 'eval loss': losses(3, 1, 1.5, 2) });
    expect(summary[0]).toContain('but "checkpoint-1" did better');
    expect(recommendation).toMatchObject({ stage: 'checkpoint-1', isSafe: true });
  });

  test('none is safe if all broke, and a safe one that has not learned is only mentioned', () => {
    expect(shipped({ eval: scores(0, 30, 40, 40), facts: scores(36, 0, 0, 0) })).toMatchObject({
      isSafe: false,
      reason: expect.stringMatching(/^No checkpoint is safe to ship/),
    });
    expect(shipped({ eval: scores(0, 5, 40, 40), facts: scores(36, 36, 3, 0) })).toMatchObject({
      stage: 'checkpoint-2',
      isSafe: false,
      reason: expect.stringContaining('"checkpoint-1" is safe but clearly behind'),
    });
  });

  test('a large fall that may be noise is no accusation, and no clearance', () => {
    const mixed = replies(30).map((reply, item) => (item < 10 ? 'No.' : item < 32 ? RIGHT : reply));
    const { summary, recommendation } = checkupOf({ ...steady(2), facts: [replies(30), mixed] });
    expect(summary[1]).toMatch(/^None of .*, though "facts" may have/);
    expect(recommendation).toMatchObject({ isSafe: false, reason: expect.stringContaining('can be called safe') });
  });

  test('too few items, a base with no abilities, or no base at all clear nothing', () => {
    expect(
      checkupOf({
        facts: [
          [RIGHT, RIGHT, RIGHT],
          [RIGHT, RIGHT, RIGHT],
        ],
      }).recommendation.isSafe,
    ).toBe(false);
    expect(checkupOf({ facts: scores(1, 1) }).recommendation.isSafe).toBe(false);
    const result = checkupResult(steady(2));
    result.study.stages[0].model = './run/checkpoint-500';
    expect(reportOf(result).checkup.recommendation).toMatchObject({
      isSafe: false,
      reason: expect.stringContaining('without the base'),
    });
  });

  test('one that the trainer has deleted is not recommended', () => {
    const result = checkupResult({ ...steady(4), 'eval loss': losses(3, 1, 1.5, 2) });
    result.provenance.stages[1].isDeleted = true;
    expect(reportOf(result).checkup.recommendation).toMatchObject({
      stage: 'checkpoint-2',
      reason: expect.stringContaining('"checkpoint-1" would have been the choice'),
    });
  });
});

describe('in simulated trainings', () => {
  test('looking at each of six checkpoints accuses a harmless one no more than 5% of the time', () => {
    expect(checkupRates({ trainings: 60, checkpoints: 6, isWatched: true }).accused).toBeLessThanOrEqual(5);
  });

  test('the luckiest of eight checkpoints that all lost 10 points is seldom called safe', () => {
    expect(checkupRates({ trainings: 40, checkpoints: 8, drop: 0.1 }).safe).toBeLessThanOrEqual(5);
    expect(checkupRates({ trainings: 20, checkpoints: 3 }).safe).toBeGreaterThanOrEqual(90);
  });
});

test('the shared report and the summary carry the examples as text', () => {
  const hostile = '<img src=x> | *hi* @someone https://example.com `x`';
  const report = reportOf(checkupResult({ ...steady(2), facts: [replies(36), replies(0, hostile)] }));
  expect(htmlReport(report, '', [])).toContain('<dd>&#60;img src=x&#62; | *hi*');
  const lines = markdownSummary(report).split('\n');
  expect(lines).toContain('  - *checkpoint-1:* `<img src=x> | *hi* @someone https://example.com  x `');
  expect(lines.filter((line) => line.includes('<img')).every((line) => /`[^`]*<img[^`]*`/.test(line))).toBe(true);
});
