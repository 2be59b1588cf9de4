import { join } from 'node:path';
import { expect, test } from 'vitest';
import { jsonOf } from '../../src/cli/json';
import { checkLimits } from '../../src/report/verdicts/limits';
import { reportOf } from '../../src/report/report-of';
import { ebbline } from '../support/command';
import { FIXTURES } from '../support/paths';
import { scoredResult } from '../support/results/results';
import { write } from '../support/studies';
import { forms, right, textResult, texts, withFault } from '../support/results/verdicts';

const [POINTS, PERCENT] = [{ maxForgetting: 2 }, { maxPerplexityRise: 5 }];

const scored = (...percents: number[]) =>
  scoredResult(
    [percents.map((percent) => right(percent, 200))],
    percents.map(() => []),
  );
const read = (...stages: number[][][]) => reportOf(textResult(stages));

function changed(result, change: (result) => unknown) {
  change(result);
  return reportOf(result);
}

test.each([
  ['a score that held', reportOf(scored(60, 60)), POINTS, 0],
  ['a real loss within the limit', reportOf(scored(60, 50)), { maxForgetting: 10 }, 0],
  ['a real loss past it', reportOf(scored(60, 50)), POINTS, 1],
  ['a real loss before a stage with a fault', withFault(scored(60, 50, 50), 2), POINTS, 1],
  ['a real loss beside a limit that applies to nothing', reportOf(scored(60, 50)), { ...POINTS, ...PERCENT }, 1],
  ['one stage and no limit', reportOf(scored(60)), {}, 0],
  ['a perplexity within the limit', read(texts(0, 0), texts(0.02, 0.02)), PERCENT, 0],
  ['a perplexity past it, with and without first tokens', read(texts(0, 0), texts(2, 0.1)), PERCENT, 1],
  ['a lone text past it', read(texts(0, 0, 1), texts(0.2, 0.2, 1)), PERCENT, 1],
  // Bits per byte rise by 4.5%, which is 13% of perplexity.
  ['stages with other tokens', read(texts(0, 0, 12, 22), texts(0, 0, 12, 23)), PERCENT, 1],
])('%s', (_, report, limits, exitCode) => {
  expect(checkLimits(report, limits).exitCode).toBe(exitCode);
});

test.each([
  ['points on perplexities', read(texts(0, 0), texts(3, 3)), POINTS, 'there are none here. Use --max-perplexity-rise.'],
  ['one of two limits', reportOf(scored(60, 60)), { ...POINTS, ...PERCENT }, 'Use --max-forgetting.'],
  ['one stage', reportOf(scored(60)), POINTS, 'had nothing to compare'],
  [
    'a blank cell',
    changed(scored(60, 60, 60), (own) => (own.responses[1][0] = [])),
    POINTS,
    '"s1" has no score on "t0"',
  ],
  ['a stopped run', changed(scored(60, 60), (own) => (own.responses[1][0][0] = null)), POINTS, 'was stopped'],
  ['a gap', { ...reportOf(scored(60, 60)), gaps: ['Half are errors.'] }, POINTS, 'Half are errors.'],
  ['a fault, with no limit', withFault(scored(60, 60, 60), 1), {}, 'Stage "s1": its weights are cut off.'],
  ['a task that no stage gets right', reportOf(scored(0, 0)), POINTS, 'every stage scores 0 on "t0"'],
  [
    'stages run unalike',
    changed(scored(60, 60), (own) => (own.provenance.tasks[0].setups = [{ shots: '0' }, { shots: '5' }])),
    POINTS,
    'not run alike',
  ],
  [
    'an open fall from a peak',
    reportOf(scoredResult([[right(0, 20), right(80, 20), right(65, 20)]], [[], [0], []])),
    POINTS,
    'to 65.0 at "s2": −15.0',
  ],
  [
    'an open fall of the lenient score beside a real gain',
    reportOf(scoredResult([[forms(0, 90, 20), forms(75, 75, 20)]], [[], []])),
    POINTS,
    'With its form forgiven, it is −15.0.',
  ],
  ['a rise past it only with first tokens', read(texts(0, 0), texts(2, 0.02)), PERCENT, 'Use longer texts.'],
  ['the same in a lone text', read(texts(0, 0, 1), texts(2, 0.02, 1)), PERCENT, 'Use longer texts.'],
])('exit 2 for %s', (_, report, limits, words) => {
  expect(checkLimits(report, limits)).toEqual({ exitCode: 2, past: [], unchecked: [expect.stringContaining(words)] });
});

test('a result with a fault is not complete', () => {
  const result = scored(60, 60);
  expect([reportOf(result), withFault(result, 1)].map((report) => jsonOf(result, report).complete)).toEqual([
    true,
    false,
  ]);
});

test.each([
  ['two-checkpoints', 1, 'past the limit: "arc" fell from 60.0 at "checkpoint-0" to 54.0 at "checkpoint-1000"'],
  ['eleven-checkpoints', 1, 'past the limit: "arc" fell from 60.0 at "checkpoint-0" to 54.0 at "checkpoint-1000"'],
  ['twenty-items', 2, 'not checked: "arc" went from 80.0 at "base" to 60.0 at "tuned"'],
  ['empty-row.csv', 2, 'not checked: --max-forgetting had nothing to compare'],
])('%s exits %i, after its report', async (name, code, words) => {
  expect(await ebbline(['report', join(FIXTURES, 'verdicts', name), '--max-forgetting', '2'])).toMatchObject({
    code,
    stdout: expect.stringContaining('arc'),
    stderr: expect.stringContaining(words),
  });
});

test('a loss of bare scores exits 1', async () => {
  const table = write('bare.csv', 'model,arc\nbase,60\ntuned,50\n');
  expect((await ebbline(['report', table, '--max-forgetting', '2'])).code).toBe(1);
});
