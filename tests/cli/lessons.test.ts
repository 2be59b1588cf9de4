import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agreementOf } from '../../src/lessons/agreement';
import { itemScores } from '../../src/result/scores';
import { ebbline, runJson } from '../support/command';
import { recorded } from '../support/lessons';
import { describeWith } from '../support/needs';
import { IS_WHOLE, scratch } from '../support/paths';
import { readJson, write } from '../support/studies';

// `run pictures` is tested from an installed package, in install.test.ts.
test('a name that no lesson has says so', async () => {
  expect((await ebbline(['run', 'picture'])).stderr).toContain('the name of a lesson (pictures or languages)');
  const study = { ...recorded('pictures').study, stages: [{ name: 'a', model: 'ebbline:pictures/bass' }] };
  expect(await ebbline(['run', write('s.json', study)])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('ebbline:pictures/bass: Ebbline comes with no such folder'),
  });
});

describeWith(['hub'], 'the languages lesson', () => {
  const recording = recorded('languages');

  async function whole() {
    const out = join(scratch(), 'result.json');
    await runJson('languages', scratch(), ['--out', out]);
    expect(agreementOf(recording, readJson(out))).toMatchObject({ differing: 0 });
  }

  async function someItemsOfOneSequence() {
    const { stages, tasks } = recording.study;
    const adapters = stages.filter(({ name }) => name.startsWith('replay')).flatMap((stage) => stage.adapters);
    const study = { limit: 2, stages: [{ name: 'replay', model: stages[0].model, adapters }], tasks };
    const [own] = (await runJson(write('s.json', study), scratch())).items;
    const row = itemScores(recording)[stages.findIndex(({ name }) => name === 'replay: round 2')];
    const expected = own.flatMap((items, task) =>
      items.flatMap(({ id }) => row[task].find((item) => item.id === id).logLikelihoods),
    );
    expect(expected).toHaveLength(30);
    expect(own.flat().flatMap((item) => item.logLikelihoods)).toEqual(expected.map((one) => expect.closeTo(one, 2)));
  }

  test('reproduces its recording', IS_WHOLE ? whole : someItemsOfOneSequence, 1_800_000);
});
