import { expect, test } from 'vitest';
import { range } from '../../src/common/numbers';
import { gapOverSeeds, SEEDED_RUNS, weightingFinding } from '../../src/lessons/seeds';
import { defaultsFor, queryOf } from '../../src/playground/settings';
import { SEEDED_SETTINGS } from '../bench/parts/playground-seeds';

/** Each row has an order's gaps in A_t, by seed. */
function runsWith(gaps) {
  const entries = gaps.flatMap((row, place) =>
    row.flatMap((gap, seed) => {
      const settings = { ...defaultsFor(), order: defaultsFor().order.slice(place), seed };
      return [
        [queryOf({ ...settings, method: 'regularised' }), { average: 50 + seed }],
        [queryOf({ ...settings, method: 'similarity' }), { average: 50 + seed + gap, similarities: [0.2] }],
      ];
    }),
  );
  return Object.fromEntries(entries);
}

test('the recorded runs are those of today’s defaults', () => {
  expect(Object.keys(SEEDED_RUNS).sort()).toEqual(SEEDED_SETTINGS.map(queryOf).sort());
});

test.each(['untuned', 'joint'])('over five seeds, replay forgets clearly less from the %s base', (base) => {
  const { pairs, interval } = gapOverSeeds(SEEDED_RUNS, base, ['sequential', 'replay'], 'forgetting');
  expect(pairs.map(({ seed }) => seed)).toEqual(range(5));
  expect(interval[1]).toBeLessThan(-30);
});

test('the interval is that of a paired t test, and orders that repeat a seed do not narrow it', () => {
  // scipy.stats.ttest_1samp([1, 2, 3, 4, 5], 0).confidence_interval()
  const expected = [1.0367568, 4.9632432].map((end) => expect.closeTo(end, 5));
  const row = [1, 2, 3, 4, 5];
  for (const gaps of [[row], [row, row, row]])
    expect(gapOverSeeds(runsWith(gaps), 'untuned', ['regularised', 'similarity'], 'average').interval).toEqual(
      expected,
    );
});

test('the lesson’s verdict follows the seeds, and not its own recording', () => {
  const verdictOn = (...gaps) => weightingFinding(runsWith(gaps), 'untuned', -5.7);
  expect(verdictOn([1, 2, 3, 4, 5])).toMatch(/^Weighting by similarity helps\. Here it ends 5\.7 points below/);
  expect(verdictOn([-1, -2, -3, -4, -5])).toMatch(/^Weighting by similarity does harm\./);
  // The two orders cancel, so that every seed has nearly the same mean.
  expect(verdictOn([4, -5, 3, -4, 2], [-5, 4, -4, 3, -3.1])).toMatch(/neither gain nor harm.* from −1\.0 to /);
});
