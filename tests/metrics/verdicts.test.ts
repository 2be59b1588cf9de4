import { describe, expect, test } from 'vitest';
import { changeAt } from '../../src/report/verdicts/change';
import { matrixFragment, openFragment } from '../../src/report/exports/links';
import { furtherMetrics } from '../../src/report/further';
import { taskPairs } from '../../src/metrics/similarity';
import { pastLimits } from '../../src/report/verdicts/limits';
import { settlingLimits, verdictsOf } from '../../src/report/verdicts/verdicts';
import { workingOf } from '../../src/report/working';
import { range } from '../../src/common/numbers';
import { browseItems } from '../../src/result/items/browse';
import { lossChanges } from '../../src/result/items/tokens';
import { reportOf } from '../../src/report/report-of';
import { itemScores } from '../../src/result/scores';
import { scoredResult, seeded } from '../support/results/results';
import { forms, right, said, textResult, texts, withFault } from '../support/results/verdicts';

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
    '"t1" fell from 70.0 at "s0" to 50.0 at "s3": −20.0 (−27.8 to −11.4).',
  ]);
  expect(Learned[2]).toContain('That is below its zero-shot score of 70.0.');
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
  expect([said(report).Held, pastLimits(report, { maxForgetting: 35 }).length]).toEqual([undefined, 1]);
  expect(JSON.stringify(said(report)).includes('below its zero-shot score')).toBe(scores[2] < scores[0]);
});

test('a limit is passed only by a loss that is real and larger', () => {
  const past = (maxForgetting: number) => pastLimits(reportOf(WORKED), { maxForgetting }).map(({ task }) => task);
  expect([past(19), past(20), past(30)]).toEqual([[0, 1, 1], [0, 1], []]);
});

test('verdicts wait for the end', () => {
  const result = structuredClone(WORKED);
  result.responses[3][2][0] = null;
  expect(verdictsOf(reportOf(result))).toEqual([]);
});

test('the control tells a verdict that quantization made from one that survives', () => {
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

describe('checkpoints between two ends', () => {
  const KINDS = { Forgotten: 'loss', Worse: 'loss', Learned: 'gain', Better: 'gain', Held: 'held' };
  const kindsOf = (report, task: number) =>
    verdictsOf(report).flatMap(({ title, sentences }) =>
      sentences.some(({ text }) => text.includes(`"t${task}"`) && !text.startsWith('Nothing'))
        ? (KINDS[title] ?? title)
        : [],
    );

  test('remove no verdict, whatever is marked as learned', () => {
    const random = seeded(7);
    const pick = (values) => values[Math.floor(random() * values.length)];
    const seen = new Set();
    for (let study = 0; study < 150; study++) {
      const stages = pick([3, 6, 12]);
      const scores = range(3).map(() => {
        const [usual, change, churn] = [range(200).map(random), pick([-0.07, 0, 0.07]), pick([0.005, 0.1])];
        return range(stages).map((stage) => {
          const level =
            0.6 + (stage === 0 ? 0 : stage === stages - 1 ? change : change * random() + 0.04 * (random() - 0.5));
          return usual.map((own) => ((random() < churn ? random() : own) < level ? 100 : 0));
        });
      });
      const learned = range(stages).map(() => range(3).filter(() => random() < 0.3));
      const endsOf = (all) => [all[0], all.at(-1)];
      const [two, many] = [scoredResult(scores.map(endsOf), endsOf(learned)), scoredResult(scores, learned)].map(
        reportOf,
      );
      for (const task of range(3)) {
        const [before, after] = [two, many].map(({ evidence }) =>
          evidence.findings.find((one) => one.task === task && one.role === 'ends'),
        );
        expect(after.test).toEqual(before.test);
        const [[kind], kinds] = [kindsOf(two, task), kindsOf(many, task)];
        const hasRealChange = many.evidence.findings.some((one) => one.task === task && one.test.isReal);
        seen.add(kind);
        if (kind === 'loss' || kind === 'gain') expect(kinds).toContain(kind);
        if (kind === 'loss') expect(kinds).not.toContain('Cannot tell yet');
        if (kind === 'held' && !hasRealChange) expect(kinds).toEqual(['held']);
      }
    }
    expect([...seen].sort()).toEqual(['Cannot tell yet', 'gain', 'held', 'loss']);
  });

  test('and a noisy peak takes nothing from a task that held', () => {
    const report = reportOf(scoredResult([[right(60, 200), right(65, 200, 30), right(60, 200)]], [[0], [], []]));
    expect(Object.keys(said(report))).toEqual(['Forgotten', 'Held']);
  });

  test('but a fall from the stage that learned the task stays in doubt', () => {
    const report = reportOf(scoredResult([[right(0, 20), right(80, 20), right(65, 20)]], [[], [0], []]));
    expect(said(report)).toMatchObject({
      Learned: [expect.stringContaining('rose from 0.0 at "s0" to 80.0 at "s1"')],
      'Cannot tell yet': [expect.stringContaining('went from 80.0 at "s1" to 65.0 at "s2"')],
    });
  });
});

describe('with a strict and a lenient score', () => {
  const between = (before: number[], after: number[]) =>
    reportOf(scoredResult([[forms(...before), forms(...after)]], [[], []]));

  test.each([
    [
      [0, 96],
      [0, 0],
      '"t0", with its form forgiven, fell from 96.0 at "s0" to 0.0 at "s1"',
      'Its strict score is 0.0 at both. Knowledge was lost: 96 items no longer have the right answer in any form.',
    ],
    [
      [90, 90],
      [0, 90],
      '"t0" fell from 90.0 at "s0" to 0.0 at "s1"',
      'The form was lost, and the knowledge is there: of the 90 lost items, 90 have the right answer in the wrong form.',
    ],
    [
      [90, 90],
      [10, 60],
      '"t0" fell from 90.0 at "s0" to 10.0 at "s1"',
      'Both knowledge and form were lost: 30 items no longer have the right answer in any form, and 50 have it in the wrong form.',
    ],
    [
      [90, 90],
      [40, 40],
      '"t0" fell from 90.0 at "s0" to 40.0 at "s1"',
      'Knowledge was lost: 50 items no longer have the right answer in any form.',
    ],
    [
      [10, 90],
      [50, 50],
      '"t0", with its form forgiven, fell from 90.0 at "s0" to 50.0 at "s1"',
      'Its strict score went from 10.0 to 50.0. Knowledge was lost: 40 items no longer have the right answer in any form.',
    ],
  ])('%j to %j is forgotten, and past a limit', (before, after, opening, close) => {
    const report = between(before, after);
    const { Forgotten, ...others } = said(report);
    expect([Forgotten.map((text) => text.split(/: −.*?\)\. /)), others]).toEqual([[[opening, close]], {}]);
    expect([39, 96].map((maxForgetting) => pastLimits(report, { maxForgetting }).length)).toEqual([1, 0]);
  });

  test('a task has held only if both did', () => {
    expect(
      [between([50, 90], [50, 90]), between([50, 90], [50, 88])].map((one) => Object.keys(said(one)).at(-1)),
    ).toEqual(['Held', 'Cannot tell yet']);
  });

  test('a gain from nothing right is learned, though no stage is marked', () => {
    expect(
      [between([0, 0], [80, 80]), between([5, 5], [80, 80])].map((one) => one.evidence.findings[0].verdict),
    ).toEqual(['learned', 'better']);
  });
});

describe('a perplexity', () => {
  const after = (first: number, rest: number) => reportOf(textResult([texts(0, 0), texts(first, rest)]));

  test('that rose in every token is forgotten, with one figure', () => {
    expect(said(after(0.2, 0.2))).toEqual({ Forgotten: [expect.stringMatching(/: \+22\.1% \([^)]*\)\.$/)] });
  });

  test('whose first token rose most has both figures', () => {
    expect(said(after(2, 0.1)).Forgotten).toEqual([
      expect.stringMatching(/: \+33\.6% .* Without each text’s first token, it is \+10\.5% /),
    ]);
  });

  test.each([
    [0, '±0.0%'],
    [-0.05, '−4.9%'],
  ])('whose first token alone rose, with the others at %d, is neither forgotten nor held', (rest, figure) => {
    const report = after(2, rest);
    expect(said(report)).toEqual({
      Forgotten: ['Nothing that can be told from noise.'],
      'First token only': [expect.stringContaining(`first token alone: without it, the change is ${figure}`)],
    });
    expect(JSON.stringify(said(report))).not.toContain('more text');
    expect(changeAt(report, 1, 0).direction).toBeUndefined();
  });

  test('has not held where the first token hides a rise of the others', () => {
    expect([after(0, 0), after(-0.45, 0.05)].map(({ evidence }) => evidence.findings[0].verdict)).toEqual([
      'held',
      'open',
    ]);
  });
});

describe('no all-clear is given', () => {
  const steady = right(60, 200);

  test('for a task that every stage fails', () => {
    const nothing = right(0, 200);
    const text = 'Every stage scores 0 on "t0", so no loss could show there. Check the prompt and the answers.';
    expect(said(reportOf(scoredResult([[nothing, nothing]], [[0], []])))).toEqual({ 'Nothing to lose': [text] });
    const mixed = [nothing, steady].map((own) => [own, own]);
    expect(said(reportOf(scoredResult(mixed, [[], []])))).toEqual({
      Forgotten: ['Nothing that can be told from noise, on "t1".'],
      Held: [expect.stringMatching(/^"t1" changed/)],
      'Nothing to lose': [text],
    });
  });

  test('for a task at chance', () => {
    const result = scoredResult([[right(26, 200), right(26, 200)]], [[0], []]);
    for (const { target } of result.tasks[0].items) target.choices = ['a', 'b', 'c', 'd'];
    expect(said(reportOf(result))).toEqual({ 'Nothing to lose': ['No stage is clearly above chance on "t0".'] });
  });

  test('for a stage with a fault', () => {
    expect(Object.entries(said(withFault(scoredResult([[steady, steady, steady]], [[0], [], []]), 2)))).toEqual([
      ['Not scored', ['Stage "s2": its weights are cut off. Copy them again.']],
      ['Forgotten', ['Nothing that can be told from noise. That leaves out "s2".']],
      ['Held', [expect.stringMatching(/That leaves out "s2"\.$/)]],
    ]);
  });

  test('for stages that were not run alike', () => {
    const result = scoredResult([[right(90, 200), steady, steady]], [[0], [], []]);
    result.provenance.tasks[0].setups = [{ shots: '5' }, { shots: '0' }, { shots: '0' }];
    expect(Object.keys(said(reportOf(result)))).toEqual(['Not compared']);
  });

  test('for int8 exports that ran on different devices, also when a link reopens them', async () => {
    const result = scoredResult([[right(90, 200), steady]], [[0], []]);
    result.provenance.stages.forEach((stage, at) =>
      Object.assign(stage, { rounding: 'int8', devices: [{ kind: at ? 'wasm' : 'native' }] }),
    );
    const report = reportOf(result);
    const reopened = reportOf((await openFragment(await matrixFragment(report))).result);
    for (const own of [report, reopened]) {
      expect(Object.keys(said(own))).toEqual(['Not compared']);
      expect(own.forgetting).toEqual([null, null]);
    }
  });
});
