/** The interval of a change stays within what the scale allows. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mean } from '../../src/common/numbers';
import { compare, compareLikelihoods } from '../../src/metrics/statistics/samples';
import { reportOf } from '../../src/report/report-of';
import { movement } from '../../src/report/verdicts/sentences';
import { scoredResult } from '../support/results/results';
import { right } from '../support/results/verdicts';

const both = (rows, item) => [0, 1].map((stage) => rows.map((row) => item(row[stage])));
const scored = (rows) => ({ scores: both(rows, (score) => ({ score })) });
const lost = (rows, more = {}) => ({ scores: both(rows, (loss) => ({ logLikelihoods: [-loss], tokens: 1, ...more })) });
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
    const [{ interval, uncut = interval }, before] = [changeOf(rows), mean(rows.map(([first]) => first))];
    const ends = [Math.max(0, before + uncut[0]), Math.min(highest, before + uncut[1])];
    expect(interval.map((end) => before + end)).toEqual(ends.map((end) => expect.closeTo(end, 9)));
  };
  fc.assert(fc.property(pairs, holds), { seed: 7 });
});

test('a perplexity falls by less than all of it, and a probability does not pass 1', () => {
  const pairs = fc.array(fc.tuple(fc.constantFrom(0.1, 2, 4), fc.constantFrom(0.2, 1, 3)), { minLength: 2 });
  const holds = (rows) => {
    const likelihood = compareLikelihoods({ scores: both(rows, (loss) => ({ right: -loss })) }, 0, 1);
    expect(compare(lost(rows, { bytes: 4 }), 0, 1).interval[0]).toBeGreaterThan(-100);
    expect(likelihood.interval[1]).toBeLessThanOrEqual(mean(rows.map(([first]) => first)) + 1e-9);
  };
  fc.assert(fc.property(pairs, holds), { seed: 7 });
});

test('a change from 0 does not reach below 0, and the cut changes no verdict', () => {
  const report = reportOf(scoredResult([[right(0, 40), right(5, 40)]], [[], []]));
  expect(movement(report, report.evidence.findings[0])).toContain('+5.0 (0.0 to +14.0)');
  // Cut at 100, this interval lies within the margin of 3 points. Uncut, it does not.
  const [{ test, verdict }] = reportOf(scoredResult([[right(98), right(100)]], [[], []])).evidence.findings;
  expect([test.interval.every((end) => Math.abs(end) < 3), verdict]).toEqual([true, 'open']);
});
