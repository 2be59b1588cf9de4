import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { changeAt } from '../../src/report/verdicts/change';
import { metricSeries } from '../../src/report/figures/series';
import { describeWith } from '../support/needs';
import { SHARED } from '../support/paths';
import { readJson } from '../support/studies';
import { reportOfCells } from '../support/results/verdicts';

/** Task n is named tn and stage n sn. `learned` has the task numbers of each stage. */
function report(
  scores: (number | null)[][],
  learned: number[][],
  { peak = 'all-earlier', after = {}, perplexity = -1, roundings = [] } = {},
) {
  const tasks = scores[0].map((_, task) => ({
    name: `t${task}`,
    benchmark: task === perplexity ? 'perplexity' : 'arc_easy',
  }));
  const stages = learned.map((own, stage) => ({
    name: `s${stage}`,
    after: after[stage],
    learned: own.map((task) => `t${task}`),
  }));
  const cells = scores.map((row) => row.map((estimate) => ({ done: estimate === null ? 0 : 1, total: 1, estimate })));
  return reportOfCells({ stages, tasks, peak }, cells, roundings);
}

const MATRIX = [
  [50, 70, 10],
  [80, 40, 15],
  [85, 60, 20],
  [55, 50, 90],
];
const ONE_BY_ONE = [[], [0], [1], [2]];

test('A_t and F_t of the worked example', () => {
  const { average, forgetting, warnings } = report(MATRIX, ONE_BY_ONE);
  expect(average).toEqual([null, 80, 72.5, 65]);
  expect(forgetting).toEqual([null, null, -5, 20]);
  expect(warnings).toEqual([]);
  expect(report(MATRIX, ONE_BY_ONE, { peak: 'with-initial' }).forgetting[3]).toBe(25);
});

test('a peak from before the task was learned is named, with the other figure', () => {
  const scores = MATRIX.with(1, [80, 75, 15]);
  expect(report(scores, ONE_BY_ONE, { peak: 'since-learned' }).forgetting[3]).toBe(20);
  expect(report(scores, ONE_BY_ONE).warnings).toEqual([
    'F_t at "s3" is 27.5, but "t1" peaked before being learned. With peaks since learning it is 20.0.',
  ]);
});

test('each rival follows its own sequence', () => {
  const rivals = report(
    [
      [60, 10],
      [90, 50],
      [40, 70],
    ],
    [[0], [1], [1]],
    { after: { 2: 's0' } },
  );
  expect(rivals.forgetting).toEqual([null, -30, 20]);
  expect(changeAt(rivals, 2, 0)).toEqual({ text: '−20.0', direction: 'worse' });
  expect(
    metricSeries(rivals, 'average').lines.map(({ label, points }) => [label, points.map(({ value }) => value)]),
  ).toEqual([
    ['s1', [60, 70]],
    ['s2', [60, 55]],
  ]);
});

test('a task learned twice counts once, and a perplexity never', () => {
  const twice = report(
    [
      [60, 20, 20],
      [40, 80, 30],
    ],
    [
      [0, 2],
      [0, 1],
    ],
    { perplexity: 2 },
  );
  expect(twice).toMatchObject({ average: [60, 60], forgetting: [null, 20] });
  expect(changeAt(twice, 1, 2)).toEqual({ text: '+50.0%', direction: 'worse' });
});

test('a missing score makes the metric null and is named; an earlier gap is passed over', () => {
  const { average, forgetting, warnings } = report(MATRIX.with(2, [null, 60, 20]), ONE_BY_ONE);
  expect([average[2], forgetting[2], forgetting[3]]).toEqual([null, null, 17.5]);
  expect(warnings).toEqual(['A_t or F_t at "s2" is undefined until "t0" has a score there.']);
});

test('a gap between stages of different quantization is not called forgetting', () => {
  const mixed = report(MATRIX, ONE_BY_ONE, { roundings: ['q8', 'q8', 'q8', 'int8'] });
  expect(mixed.forgetting).toEqual([null, null, -5, null]);
  expect(changeAt(mixed, 3, 0)).toEqual({ text: '−30.0' });
  expect(mixed.warnings).toEqual([expect.stringContaining('int8 for "s3"')]);
});

test('the wider the peak rule, the larger F_t', () => {
  const row = fc.array(fc.nat(100), { minLength: 3, maxLength: 3 });
  fc.assert(
    fc.property(fc.tuple(row, row, row, row), (scores) => {
      const last = ['since-learned', 'all-earlier', 'with-initial'].map(
        (peak) => report(scores, ONE_BY_ONE, { peak }).forgetting[3]!,
      );
      expect(last).toEqual(last.toSorted((a, b) => a - b));
    }),
  );
});

describeWith(['shared'], "A_t and F_t on CoIN's published runs", () => {
  const folder = join(SHARED, 'data/multimodal/matrices');
  test('every stage of all four matrices agrees', () => {
    const files = Object.entries(readJson(join(folder, 'expected.json')).files);
    expect(files).toHaveLength(4);
    for (const [name, expected] of files) {
      const rows = readFileSync(join(folder, name), 'utf8').trim().split(/\r?\n/).slice(1);
      const scores = rows.map((line) =>
        line
          .split(',')
          .slice(1)
          .map((cell) => (cell === '' ? null : Number(cell))),
      );
      const spare = scores.length - scores[0].length;
      const { average, forgetting } = report(
        scores,
        scores.map((_, stage) => (stage < spare ? [] : [stage - spare])),
      );
      const near = (values) => values.map((value) => (value === null ? null : expect.closeTo(value, 5)));
      expect([average.slice(spare), forgetting.slice(spare)]).toEqual([near(expected.A_t), near(expected.F_t)]);
    }
  });
});
