/** The library as a Node script meets it: the built lib/, imported under the package's name. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, scratch } from '../support/paths';
import { ranHere } from '../support/results/results';
import { tinyStudy } from '../support/studies';

const study = tinyStudy({ limit: 4 });

function runScript(script: string) {
  const project = scratch();
  mkdirSync(join(project, 'node_modules'));
  symlinkSync(ROOT, join(project, 'node_modules/ebbline'), 'junction');
  writeFileSync(join(project, 'study.json'), JSON.stringify(study));
  writeFileSync(join(project, 'script.mjs'), script);
  const env = { ...process.env, XDG_CACHE_HOME: scratch() };
  return execFileSync(process.execPath, ['script.mjs'], { cwd: project, env, encoding: 'utf8' });
}

test('five lines run a study', async () => {
  const printed = runScript(`
    import { readFileSync } from 'node:fs';
    import { evaluate, parseStudy, reportOf } from 'ebbline';
    import { nodePlatform } from 'ebbline/node';

    const result = await evaluate(parseStudy(readFileSync('study.json', 'utf8')), await nodePlatform());
    console.log(reportOf(result).scores);
  `);
  const { scores } = await ranHere(study);
  expect(JSON.parse(printed)).toEqual(scores.map((row) => row.map((score) => expect.closeTo(score, 3))));
});

test('a script can watch a run, stop it, and go on from the cache', () => {
  const printed = runScript(`
    import { readFileSync } from 'node:fs';
    import { evaluate, InputError, parseStudy, reportOf } from 'ebbline';
    import { nodePlatform } from 'ebbline/node';

    const study = parseStudy(readFileSync('study.json', 'utf8'));
    const platform = await nodePlatform({ folder: '.', device: 'wasm', cache: 'responses' });
    const [stop, loaded] = [new AbortController(), new Set()];
    const stopAtSecondStage = ({ progress }) => progress.activity.stage === 1 && stop.abort();
    const stopped = await evaluate(study, platform, { signal: stop.signal, onUpdate: stopAtSecondStage });
    const noteLoads = ({ progress: { activity } }) => activity.kind === 'load' && loaded.add(activity.stage);
    const whole = await evaluate(study, platform, { onUpdate: noteLoads });
    const failure = (...order) => evaluate(...order).catch((error) => error);
    console.log(JSON.stringify({
      complete: [stopped, whole].map((result) => reportOf(result).isComplete),
      loaded: [...loaded],
      device: whole.provenance.stages[0].devices[0].kind,
      early: (await failure(study, platform, { signal: stop.signal })).name,
      isInputError: (await failure({ ...study, stages: [{ name: 'a', model: './nowhere' }] }, platform)) instanceof InputError,
    }));
  `);
  expect(JSON.parse(printed)).toEqual({
    complete: [false, true],
    loaded: [1, 2],
    device: 'wasm',
    early: 'AbortError',
    isInputError: true,
  });
});
