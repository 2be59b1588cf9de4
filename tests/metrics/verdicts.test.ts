import { expect, test } from 'vitest';
import { changeAt } from '../../src/metrics/change';
import { furtherMetrics } from '../../src/metrics/further';
import { taskPairs } from '../../src/metrics/similarity';
import { pastLimits, settlingLimits, verdictsOf } from '../../src/metrics/verdicts';
import { workingOf } from '../../src/metrics/working';
import { range } from '../../src/numbers';
import { browseItems } from '../../src/run/items/browse';
import { lossChanges } from '../../src/run/items/tokens';
import { reportOf } from '../../src/run/report';
import { itemScores } from '../../src/run/scores';
import { scoredResult } from '../support/results';

/** The items from `from` on are right, up to the share given. */
const right = (percent: number, items = 100, from = 0) =>
  range(items).map((item) => (item >= from && item < from + (percent * items) / 100 ? 100 : 0));
const said = (report) =>
  Object.fromEntries(verdictsOf(report).map(({ title, sentences }) => [title, sentences.map(({ text }) => text)]));

const WORKED = scoredResult(
  [
    [50, 80, 85, 55],
    [70, 40, 60, 50],
    [10, 15, 20, 90],
  ].map((column) => column.map((percent) => right(percent))),
  [[], [0], [1], [2]],
);

test('every variant of the worked example', () => {
  const report = reportOf(WORKED);
  expect(report.forgetting).toEqual([null, null, -5, 20]);
  expect(furtherMetrics(report, 3)).toEqual({
    backwardTransfer: -17.5,
    backwardTransferOverAll: expect.closeTo(-11.67, 2),
    forwardTransfer: -10,
    forwardTransferOverAll: expect.closeTo(-6.67, 2),
    meanAverage: 72.5,
    meanWhenLearned: expect.closeTo(76.67, 2),
  });
  expect(workingOf(report, 'forgetting', 3)).toEqual({
    cells: [
      [2, 0],
      [3, 0],
      [2, 1],
      [3, 1],
    ],
    sum: '((85.0 − 55.0) + (60.0 − 50.0)) ÷ 2 = 20.0',
  });
  expect(workingOf(report, 'average', 2).sum).toBe('(85.0 + 60.0) ÷ 2 = 72.5');
});

test('the verdicts name what was learned and forgotten, and a task that sank below zero-shot', () => {
  const { Forgotten, Learned } = said(reportOf(WORKED));
  expect(Forgotten).toEqual([
    '"t0" fell from 85.0 at "s2" to 55.0 at "s3": −30.0 (−38.7 to −20.2).',
    expect.stringMatching(
      /^"t1" fell from 60.0 at "s2" to 50.0 at "s3".* That is below its zero-shot score of 70.0\.$/,
    ),
  ]);
  expect(Learned.map((text) => text.slice(0, 19))).toEqual([
    '"t2" rose from 20.0',
    '"t0" rose from 50.0',
    '"t1" rose from 40.0',
  ]);
});

test('a small change is left open, and the items that it asks for do settle it', () => {
  const at = (items: number) => scoredResult([[right(60, items), right(55, items, items / 10)]], [[0], []]);
  const result = at(100);
  result.provenance.tasks[0].data.rows = 10_000;
  const report = reportOf(result);
  const needed = settlingLimits(report).get(0);
  expect(said(report)).toEqual({
    Forgotten: ['Nothing that can be told from noise.'],
    'Cannot tell yet': [expect.stringContaining(`About ${needed - 100} more items would settle it.`)],
  });
  expect(changeAt(report, 1, 0).direction).toBeUndefined();
  expect(pastLimits(report, { maxForgetting: 1 })).toEqual([]);
  expect(reportOf(at(needed)).evidence.findings).toMatchObject([{ verdict: 'forgotten' }]);
  expect(said(reportOf(at(100)))['Cannot tell yet'][0]).toContain('the data has no more');
});

test('no change is called held only where the items are enough to show it', () => {
  const verdict = (items: number) =>
    reportOf(scoredResult([[right(60, items), right(60, items)]], [[0], []])).evidence.findings[0].verdict;
  expect([verdict(10), verdict(200)]).toEqual(['open', 'held']);
});

test('one small change among few items is no proof that a task held', () => {
  expect(
    reportOf(scoredResult([[right(100, 12), right(100, 12).with(0, 90)]], [[0], []])).evidence.findings[0].verdict,
  ).toBe('open');
});

test.each([
  ['recovered', [100, 60, 100], [[0], [], []]],
  ['was learned afterwards', [80, 30, 50], [[], [], [0]]],
])('a fall is told though the task %s', (_, scores, learned) => {
  const report = reportOf(scoredResult([scores.map((percent) => right(percent, 200))], learned));
  expect(said(report)['Fell on the way']).toEqual([
    expect.stringContaining(`fell from ${scores[0]}.0 at "s0" to ${scores[1]}.0 at "s1"`),
  ]);
  expect([said(report).Held, pastLimits(report, { maxForgetting: 2 }).length]).toEqual([undefined, 1]);
  expect(JSON.stringify(said(report)).includes('below its zero-shot score')).toBe(scores[2] < scores[0]);
});

test('a limit is passed only by a loss that is real and larger', () => {
  const past = (maxForgetting: number) => pastLimits(reportOf(WORKED), { maxForgetting }).map(({ task }) => task);
  expect([past(5), past(10), past(30)]).toEqual([[0, 1, 1], [0, 1], []]);
});

test('verdicts wait for the end', () => {
  const result = structuredClone(WORKED);
  result.responses[3][2][0] = null;
  expect(verdictsOf(reportOf(result))).toEqual([]);
});

test('the control tells a verdict that rounding made from one that survives', () => {
  const result = scoredResult(
    [
      [right(80), right(50)],
      [right(80), right(50)],
    ],
    [[0, 1], []],
  );
  const { responses } = scoredResult(
    [
      [right(80), right(52)],
      [right(80), right(78)],
    ],
    [[], []],
  );
  expect(said(reportOf({ ...result, control: { precision: 'f32', responses } })).Forgotten).toEqual([
    expect.stringContaining('It survives at f32: on 100 items, −28.0 there and −30.0 at q8.'),
    expect.stringContaining('It does not survive at f32: on 100 items, −2.0 there and −30.0 at q8.'),
  ]);
});

test('similarity is the product of the cosines for two tasks, and of their standings for more', () => {
  const vectors = [0, 60, 90].map((degrees) => {
    const vector = [Math.cos((degrees * Math.PI) / 180), Math.sin((degrees * Math.PI) / 180)];
    return { image: vector, instruction: vector, answer: vector };
  });
  const report = reportOf(WORKED);
  // The cosines 0.5, 0 and 0.866 have the mean 0.4553 and the deviation 0.4347.
  const standing = (cosine: number) => 1 / (1 + Math.exp((0.4553 - cosine) / 0.4347));
  expect(taskPairs({ ...report.study, scores: report.scores }, vectors)).toMatchObject([
    { added: 1, old: 0, similarity: expect.closeTo(0.125), fall: -5 },
    { added: 2, old: 0, similarity: expect.closeTo(standing(0) ** 3, 3), fall: 30 },
    { added: 2, old: 1, similarity: expect.closeTo(standing(0.866) ** 3, 3), fall: 10 },
  ]);
});

test('items are filtered by their history', () => {
  const result = scoredResult(
    [
      [
        [100, 0, 100, 100],
        [0, 0, 0, 100],
        [0, 100, 100, 100],
      ],
    ],
    [[0], [], []],
  );
  const found = (filter: string, search = '') =>
    browseItems(
      result,
      itemScores(result).map(([items]) => items),
      { task: 0, from: 0, to: 2, filter, search, page: 0 },
    ).items.map(({ id }) => id);
  expect([found('forgotten'), found('learned'), found('recovered'), found('all', '3')]).toEqual([
    ['0'],
    ['1'],
    ['2'],
    ['3'],
  ]);
});

test('the loss of a document is compared over pieces that both tokenizers end', () => {
  expect(
    lossChanges('The cat', { offsets: [0, 3], logProbs: [-1, -2] }, { offsets: [0, 3, 6], logProbs: [-1, -2, -3] }),
  ).toEqual([
    { text: 'The', lossRise: 0 },
    { text: ' cat', lossRise: 3 },
  ]);
});
