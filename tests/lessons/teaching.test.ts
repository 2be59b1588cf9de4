import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { joinPath, lessonPath } from '../../src/data/references';
import { objectionTo, sumSoFar, wantedCells } from '../../src/lessons/exercise';
import { averageGap, judged } from '../../src/lessons/gaps';
import { range } from '../../src/common/numbers';
import { reportOf } from '../../src/report/report-of';
import { scoredResult, seeded } from '../support/results/results';
import { lessonFiles } from '../support/tasks';

const right = (percent: number) => range(100).map((item) => (item < percent ? 100 : 0));

describe('building A_t and F_t', () => {
  const columns = [
    [90, 80, 85, 55],
    [70, 40, 60, 50],
    [10, 15, 20, 90],
  ];
  const report = reportOf(
    scoredResult(
      columns.map((column) => column.map(right)),
      [[], [0], [1], [2]],
    ),
  );

  test.each([
    ['average', [3, 2], undefined],
    ['average', [2, 0], /last row/],
    ['forgetting', [2, 0], undefined],
    ['forgetting', [1, 0], /over all earlier stages/],
    ['forgetting', [0, 0], /zero-shot/],
    ['forgetting', [3, 1], /score now/],
    ['forgetting', [2, 2], /not learned before/],
  ])('for %s, the cell %j gets the objection %s', (metric, place, objection) => {
    expect(objectionTo(report, metric, place)).toEqual(objection && expect.stringMatching(objection));
  });

  test('the sum fills in', () => {
    expect(sumSoFar(report, 'forgetting', [[2, 1]])).toBe('((□ − 55.0) + (60.0 − 50.0)) ÷ 2');
    expect(sumSoFar(report, 'forgetting', wantedCells(report, 'forgetting'))).toMatch(/÷ 2 = 20\.0$/);
    expect(sumSoFar(report, 'average', wantedCells(report, 'average'))).toBe('(55.0 + 50.0 + 90.0) ÷ 3 = 65.0');
  });
});

describe('one method against another', () => {
  /** Two tasks of unequal size, on which the second stage is truly 30 points better and 10 worse. */
  function rivals(seed: number) {
    const random = seeded(seed);
    const task = (items: number, shares: number[]) =>
      shares.map((share) => range(items).map(() => (random() < share ? 100 : 0)));
    return scoredResult([task(40, [0.4, 0.7]), task(100, [0.6, 0.5])], [[0, 1], []]);
  }

  test('the gap is the difference of their A_t, and its interval covers the truth 19 times in 20', () => {
    const [before, after] = reportOf(rivals(0)).average;
    expect(averageGap(rivals(0), 0, 1).difference).toBeCloseTo(after - before, 9);
    const covered = range(1000)
      .map((seed) => averageGap(rivals(seed), 0, 1).interval)
      .filter(([low, high]) => low <= 10 && high >= 10);
    expect(covered.length).toBeGreaterThan(925);
    expect(covered.length).toBeLessThan(970);
  });

  test('a gap that is real alone is not among several', () => {
    const gap = { difference: -2, interval: [-3.9, -0.1], p: 0.04 };
    expect(judged([gap], '%')).toEqual([{ sign: -1, text: '−2.0% (−3.9% to −0.1%)' }]);
    expect(judged([gap, gap]).map(({ sign }) => sign)).toEqual([0, 0]);
  });
});

describe("a lesson's files", () => {
  test('an image lies beside its table', () => {
    expect(joinPath('ebbline:pictures/', './scenes/a.png')).toBe('ebbline:pictures/scenes/a.png');
    expect(joinPath('./', 'ebbline:pictures/scenes/a.png')).toBe('ebbline:pictures/scenes/a.png');
  });

  test('no reference leads out of them', async () => {
    const parts = fc.array(fc.constantFrom('..', '.', '/', '\\', 'a'));
    fc.assert(
      fc.property(parts, (own) => !/(^|\/)\.\.(\/|$)|^\/|\\/.test(lessonPath(`ebbline:${own.join('')}`))),
      { seed: 1 },
    );
    expect(await lessonFiles.file('ebbline:../../package.json')).toBeUndefined();
  });
});
