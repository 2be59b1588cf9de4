import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runJson } from '../support/command';
import { describeWith } from '../support/needs';
import { assertParity } from '../support/parity';
import { REFERENCE, ROOT, scratch } from '../support/paths';
import { readJson } from '../support/studies';

describeWith(['hub', 'shared'], 'SmolLM2 on the command line against lm-evaluation-harness', () => {
  test('the whole first study has parity', async () => {
    const { stages, tasks, scores, items } = readJson(join(REFERENCE, 'first.expected.json'));
    const printed = await runJson(join(REFERENCE, 'first.study.json'), scratch());
    assertParity(printed.items, items);
    expect(printed).toMatchObject({
      stages,
      tasks,
      scores: scores.map((row) => row.map((score) => expect.closeTo(score, 2))),
      average: [scores[0][0], expect.closeTo((scores[1][0] + scores[1][1]) / 2)],
      forgetting: [null, scores[0][0] - scores[1][0]],
      warnings: [expect.stringContaining('<|im_start|> for "instruct"')],
    });
  }, 900_000);
});

describeWith(['hub', 'shared'], 'more benchmarks on the command line against lm-evaluation-harness', () => {
  test('the whole benchmarks study has parity', async () => {
    const [expected] = readJson(join(REFERENCE, 'benchmarks.expected.json')).items;
    const [items] = (await runJson(join(REFERENCE, 'benchmarks.study.json'), scratch())).items;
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
    const { complete, scores } = await runJson(join(ROOT, 'public/example/study.json'), scratch());
    expect(complete).toBe(true);
    // A real model answers school questions far above the 25% of chance.
    expect(scores[0][0]).toBeGreaterThan(40);
  });
});
