/** The interval of a change stays within what the scale allows. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mean, range } from '../../src/common/numbers';
import { compare } from '../../src/metrics/statistics/samples';
import { reportOf } from '../../src/report/report-of';
import { movement } from '../../src/report/verdicts/sentences';
import { scoredResult, seeded } from '../support/results/results';
import { right } from '../support/results/verdicts';

const both = (rows, item) => [0, 1].map((stage) => rows.map((row) => item(row[stage])));
const scored = (rows) => ({ scores: both(rows, (score) => ({ score })) });
const lost = (rows) => ({ scores: both(rows, (loss) => ({ logLikelihoods: [-loss], tokens: 1 })) });
const totals = (rows) => ({
  scores: [],
  totals: { byStage: [0, 1].map((stage) => ({ value: mean(rows.map((row) => row[stage])), error: 4 })) },
});

test.each([
  ['accuracy', [0, 100], 100, (rows) => compare(scored(rows), 0, 1)],
  ['a graded score', [0, 30, 100], 100, (rows) => compare(scored(rows), 0, 1)],
  ['an imported total', [0, 100], 100, (rows) => compare(totals(rows), 0, 1)],
  ['CIDEr', [0, 5, 250], Infinity, (rows) => compare({ ...scored(rows), isUnbounded: true }, 0, 1)],
  ['a loss on replies', [0, 0.1, 6], Infinity, (rows) => compare(lost(rows), 0, 1)],
])('a change in %s leads to no impossible score', (_, values, highest, changeOf) => {
  const pairs = fc.array(fc.tuple(fc.constantFrom(...values), fc.constantFrom(...values)), { minLength: 2 });
  const holds = (rows) => {
    const [{ interval, difference }, before] = [changeOf(rows), mean(rows.map(([first]) => first))];
    expect(interval[0]).toBeGreaterThanOrEqual(before === 0 ? 0 : -highest);
    expect(interval[1]).toBeLessThanOrEqual(before === highest ? 0 : highest);
    expect(interval[0] <= difference + 1e-9 && difference - 1e-9 <= interval[1]).toBe(true);
  };
  fc.assert(fc.property(pairs, holds), { seed: 7 });
});

test.each([
  [0.8, 0],
  [0.3, 0.02],
  [0.05, 1],
])('the cut interval of a true change from %f to %f still holds it 19 times in 20', (before, after) => {
  const random = seeded(1);
  const intervals = range(1000).map(() => {
    const rows = range(40).map(() => [before, after].map((share) => (random() < share ? 100 : 0)));
    return compare(scored(rows), 0, 1).interval;
  });
  const truth = 100 * (after - before);
  expect(intervals.filter(([low, high]) => low <= truth && truth <= high).length).toBeGreaterThan(930);
});

test('a change from 0 does not reach below 0', () => {
  const report = reportOf(scoredResult([[right(0, 40), right(5, 40)]], [[], []]));
  expect(movement(report, report.evidence.findings[0])).toContain('+5.0 (0.0 to +14.0)');
});
