import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { bonettPrice, holm, jackknife, midPMcNemar, wilson } from '../../src/metrics/statistics/inference';
import { compare, intervalsOf } from '../../src/metrics/statistics/samples';
import { mean, range } from '../../src/common/numbers';
import { reportOf } from '../../src/report/report-of';
import { FIXTURES } from '../support/paths';
import { scoredResult, seeded } from '../support/results/results';
import { DESIGNS, rates } from '../support/results/simulation';
import { readJson } from '../support/studies';
import { right } from '../support/results/verdicts';

const expected = readJson(join(FIXTURES, 'expected/statistics.json'));
const near = (values: number[], digits = 6) => values.map((value) => expect.closeTo(value, digits));
const items = (scores: number[]) => scores.map((score) => ({ score }));

describe('against SciPy and statsmodels', () => {
  test.each(expected.wilson)('Wilson for %i of %i', (right, all, ...ends) => {
    expect(wilson(right / all, all)).toEqual(near(ends));
  });

  test.each(expected.midP)('mid-p McNemar for %i and %i', (gained, lost, p) => {
    expect(midPMcNemar(gained, lost) / p).toBeCloseTo(1, 4);
  });

  test('Holm', () => expect(holm(expected.holm[0])).toEqual(near(expected.holm[1])));

  test.each(['paired', 'clustered'])('the %s t test', (kind) => {
    const { before, after, clusters } = expected.graded;
    const { p, interval } = compare(
      { scores: [items(before), items(after)], clusters: kind === 'clustered' ? clusters : undefined },
      0,
      1,
    );
    expect([p, ...interval]).toEqual(near(expected[kind], 5));
  });
});

test('Bonett-Price adds one item to each kind of change', () => {
  // (8 − 2) / 23 ± 1.96 √((10/23 − (6/23)²) / 23)
  expect(bonettPrice(7, 1, 21)).toEqual(near([0.0134, 0.5084], 4));
});

test('the jackknife of a ratio with equal weights is the standard error of the mean', () => {
  expect(jackknife([2, 4, 9], [1, 1, 1], (top, bottom) => top / bottom)).toEqual({
    value: 5,
    error: expect.closeTo(Math.sqrt(13 / 3), 9),
    freedom: 2,
  });
});

test('a change reads the same backwards, and an interval holds its score', () => {
  const pairs = fc.array(fc.tuple(...range(2).map(() => fc.constantFrom(0, 100, 100, 30))), {
    minLength: 2,
    maxLength: 30,
  });
  fc.assert(
    fc.property(pairs, (rows) => {
      const scores = range(2).map((stage) => items(rows.map((row) => row[stage])));
      const [forth, back] = [compare({ scores }, 0, 1), compare({ scores }, 1, 0)];
      const [ahead, behind] = [forth, back].map(({ interval, uncut }) => uncut ?? interval);
      expect([back.p, -behind[1], -behind[0]]).toEqual(near([forth.p, ...ahead]));
      const [[low, high], score] = [intervalsOf(scores[0], {}).interval, mean(rows.map(([first]) => first))];
      expect(low <= score + 1e-9 && score <= high + 1e-9 && high <= 100 && high > low).toBe(true);
    }),
  );
});

test('the noise floor is what shuffling the stages within each item gives', () => {
  const random = seeded(3);
  const scores = range(3).map(() => {
    const usual = range(200).map(random);
    return range(4).map(() => usual.map((own) => ((random() < 0.2 ? random() : own) < 0.6 ? 100 : 0)));
  });
  const shuffled = range(1000).map(() =>
    mean(
      scores.map((byStage) => {
        const totals = [0, 0, 0, 0];
        for (const item of range(200)) {
          const left = range(4);
          for (const stage of range(4))
            totals[stage] += byStage[left.splice(Math.floor(random() * left.length), 1)[0]][item] / 200;
        }
        return Math.max(...totals.slice(0, 3)) - totals[3];
      }),
    ),
  );
  const floor = reportOf(scoredResult(scores, [[0, 1, 2], [], [], []])).evidence.floors[3];
  expect(floor / shuffled.sort((a, b) => a - b)[950]).toBeCloseTo(1, 1);
});

test('simulated studies are covered, and seldom raise a false alarm', () => {
  const kinds = DESIGNS.filter(({ items }) => items !== 200).map((design) => ({ ...design, ...rates(design, 60) }));
  for (const { items, scores, changes, power } of kinds) {
    expect(Math.min(scores, changes)).toBeGreaterThanOrEqual(91);
    if (items === 500) expect(power).toBeGreaterThanOrEqual(70);
  }
  expect(mean(kinds.map(({ scores }) => scores))).toBeGreaterThanOrEqual(93.5);
  // Sixty studies cannot tell 3% from 6%, so 5% bounds them all, and each kind gets room for chance.
  for (const falseAlarms of [kinds.map(({ falseLosses }) => falseLosses), kinds.map(({ falseGains }) => falseGains)]) {
    expect(mean(falseAlarms)).toBeLessThanOrEqual(5);
    expect(Math.max(...falseAlarms)).toBeLessThanOrEqual(12);
  }
});

test('the stage that learned a task does not pay for the other stages, as a picked peak does', () => {
  const levels = [0, 80, 75, 75, 75, 75, 70].map((percent) => right(percent));
  const lossFrom = (learned: number[]) =>
    reportOf(
      scoredResult(
        [levels],
        levels.map((_, stage) => (stage === 1 ? learned : [])),
      ),
    ).evidence.findings.find(({ from, to }) => from === 1 && to === 6).test;
  // One test at 2%, against one of the ten other pairs at 1%, of which the gain of the first step goes first.
  expect([lossFrom([0]), lossFrom([])].map(({ adjustedP, p }) => adjustedP / p)).toEqual(near([2.5, 45]));
});

test('twenty stages find a drop about as often as two', () => {
  const design = { scenario: 'known from the start', scores: 'right or wrong', items: 200 } as const;
  const [two, twenty] = [2, 20].map((stages) => rates({ ...design, stages }, 60).power);
  expect(Math.min(two, twenty)).toBeGreaterThanOrEqual(60);
});
