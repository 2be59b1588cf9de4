import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mean, sum } from '../../src/common/numbers';
import { runJson } from '../support/command';
import { describeWith } from '../support/needs';
import { assertParity } from '../support/parity';
import { IS_WHOLE, ROOT, scratch } from '../support/paths';
import { harnessResults, referenceStudy } from '../support/reference';

function scoreOf(items) {
  if (!items[0].tokens) return mean(items.map(({ score }) => score));
  return Math.exp(-sum(items.flatMap(({ logLikelihoods }) => logLikelihoods)) / sum(items.map(({ tokens }) => tokens)));
}

const near = (scores) => scores.map((row) => row.map((score) => expect.closeTo(score, 2)));

describeWith(['hub', 'shared'], 'SmolLM2 on the command line against lm-evaluation-harness', () => {
  test('the first study has parity', async () => {
    const { stages, tasks, ...whole } = harnessResults('first');
    // The harness's own scores vouch for the way in which those of a part are worked out.
    expect(whole.items.map((row) => row.map(scoreOf))).toEqual(near(whole.scores));
    const { path, expected } = referenceStudy('first', { rows: [4, 1, 1, 1] });
    const scores = expected.map((row) => row.map(scoreOf));
    const printed = await runJson(path, scratch());
    assertParity(printed.items, expected);
    expect(printed).toMatchObject({
      stages,
      tasks,
      scores: near(scores),
      average: [expect.closeTo(scores[0][0]), expect.closeTo((scores[1][0] + scores[1][1]) / 2)],
      forgetting: [null, expect.closeTo(scores[0][0] - scores[1][0])],
      warnings: [],
    });
  }, 900_000);
});

describeWith(['hub', 'shared'], 'more benchmarks on the command line against lm-evaluation-harness', () => {
  test('the benchmarks study has parity', async () => {
    const study = referenceStudy('benchmarks', { rows: [2, 1, 2, 1, 1, 1] });
    const [expected] = study.expected;
    const [items] = (await runJson(study.path, scratch())).items;
    const written = expected.findIndex(([{ text }]) => text !== undefined);
    assertParity([items.toSpliced(written, 1)], [expected.toSpliced(written, 1)]);
    const same = items[written].filter(
      ({ text, score }, item) => text === expected[written][item].text && score === expected[written][item].score,
    );
    expect(same.length).toBeGreaterThanOrEqual(0.9 * expected[written].length);
  }, 900_000);
});

describeWith(['hub'], "the README's example study", () => {
  test('runs to its end', async () => {
    const limit = IS_WHOLE ? [] : ['--limit', '4'];
    const { complete, scores } = await runJson(join(ROOT, 'public/example/study.json'), scratch(), limit);
    expect(complete).toBe(true);
    // A real model answers school questions far above the 25% of chance.
    expect(scores[0][0]).toBeGreaterThan(40);
  });
});
