import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runJson } from '../support/command';
import { describeWith } from '../support/needs';
import { assertParity } from '../support/parity';
import { FIXTURES, scratch } from '../support/paths';
import { readJson } from '../support/studies';

describeWith(['hub'], 'Pythia-160M and GPT-2 on the command line against lm-evaluation-harness', () => {
  test('choices, documents and generated answers have parity', async () => {
    const expected = readJson(join(FIXTURES, 'real-models.expected.json')).items;
    const { items } = await runJson(join(FIXTURES, 'real-models.study.json'), scratch());
    const scored = (all) => all.map(([quiz, passages]) => [quiz, passages]);
    assertParity(scored(items), scored(expected));
    expect(items.map((row) => row[2])).toMatchObject(expected.map((row) => row[2]));
  }, 900_000);
});
