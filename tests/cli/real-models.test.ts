import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runJson } from '../support/command';
import { describeWith } from '../support/needs';
import { assertParity } from '../support/parity';
import { FIXTURES, IS_WHOLE, scratch } from '../support/paths';
import { readJson } from '../support/studies';

// Granite is a download of 700 MB.
const STUDIES = [['Pythia-160M and GPT-2', 'real-models'], ...(IS_WHOLE ? [['Granite 4', 'granite']] : [])];

describeWith(['hub'], 'real models on the command line against lm-evaluation-harness', () => {
  test.each(STUDIES)(
    'choices, documents and generated answers have parity with %s',
    async (_, name) => {
      const expected = readJson(join(FIXTURES, `${name}.expected.json`)).items;
      const { items } = await runJson(join(FIXTURES, `${name}.study.json`), scratch());
      const scored = (all) => all.map(([quiz, passages]) => [quiz, passages]);
      assertParity(scored(items), scored(expected));
      expect(items.map((row) => row[2])).toMatchObject(expected.map((row) => row[2]));
    },
    900_000,
  );
});
