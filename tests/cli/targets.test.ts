import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { storedKeys } from '../support/caches';
import { copyModel } from '../support/models/checkpoints';
import { ebbline } from '../support/command';
import { FIXTURES, scratch } from '../support/paths';
import { tinyStudy, write } from '../support/studies';

const data = write('quiz.jsonl', readFileSync(join(FIXTURES, 'rows/quiz.jsonl')));
const model = copyModel('headless-f32');
const study = write('s.json', { stages: [{ name: 'base', model }], tasks: [{ ...tinyStudy().tasks[0], data }] });
const link = join(scratch(), 'result.json');
symlinkSync(data, link);

test.each([
  ['--out', "the study's data", data, 'a file that the study reads'],
  ['--out', 'a link to it', link, 'a file that the study reads'],
  ['--out', "a checkpoint's config", join(model, 'config.json'), 'a file that the study reads'],
  ['--export', 'a file', data, '(it is a file). Give --export another folder.'],
])('%s at %s is refused before any model work', async (option, _, path, message) => {
  const [before, cache] = [readFileSync(path, 'utf8'), scratch()];
  const outcome = await ebbline(['run', study, '--cache', cache, option, path]);
  expect(outcome).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect([readFileSync(path, 'utf8'), storedKeys(cache)]).toEqual([before, []]);
});

test('an export does not replace the file that it reports on', async () => {
  const text = 'stage,a,b\na,80,10\nb,60,70\n';
  const matrix = write('matrix.csv', text);
  expect(await ebbline(['report', matrix, '--export', dirname(matrix)])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('matrix.csv: this file was read, and would be replaced'),
  });
  expect([readdirSync(dirname(matrix)), readFileSync(matrix, 'utf8')]).toEqual([['matrix.csv'], text]);
});
