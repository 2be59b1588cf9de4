/** What the terminal writes for others holds no secret, and takes the place of nothing that the user had. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hiderOf } from '../../src/result/shareable';
import { copyModel } from '../support/models/checkpoints';
import { ebbline, start } from '../support/command';
import { FIXTURES, scratch } from '../support/paths';
import { readJson, write } from '../support/studies';
import { listen } from '../support/web';

describe('a text to share', () => {
  const known = [
    '/home/ana/my runs/a/checkpoint-5',
    '/home/ana/my runs/b/checkpoint-5',
    'C:\\Users\\ana\\q.csv',
    '/data/base',
  ];
  test.each([
    [known[0], './a/checkpoint-5'],
    [known[2], './q.csv'],
    [`${known[1]}/config.json: it is cut off.`, './b/checkpoint-5/config.json: it is cut off.'],
    ['there is no file at /home/ana/images/1.png.', 'there is no file at ./1.png.'],
    ['see /home/ana/my runs/c/d/log.txt', 'see ./log.txt'],
    ['pretrained=/data/ana/model,dtype=auto', 'pretrained=./model,dtype=auto'],
    ['logs/__home__ana__my runs__checkpoint-5/results.json', 'logs/checkpoint-5/results.json'],
    ['https://ana:secret@host/d/rows.csv?sig=a.b&x=1', 'https://host/d/rows.csv'],
    ['https://host/rows.csv?sig=abc: it has no rows.', 'https://host/rows.csv: it has no rows.'],
  ])('%s is %s', (text, shared) => expect(hiderOf(known)(text)).toBe(shared));

  test.each([
    './data/q.csv',
    'https://host/data/q.csv',
    'acme__model__v2',
    'owner/name@refs/pr/1',
    'ebbline:pictures/base',
    'yes / no',
    'Is it? Yes.',
    'a/b/c',
  ])('%s stays as it is', (text) => expect(hiderOf([...known, text])(text)).toBe(text));
});

const home = scratch();
const stages = ['one', 'two'].map((name) => ({ name, model: copyModel('tied-bf16', {}, join(home, name, 'model')) }));
const QUIZ = join(FIXTURES, 'rows/quiz.jsonl');
const studyOn = (data: string, change = {}) =>
  write('s.json', { stages, tasks: [{ name: 'quiz', benchmark: 'multiple_choice', data }], ...change });

test("no export, result or JSON has an address's key or the user's folders", async () => {
  const host = await listen(({ url }, response) => response.end(url.includes('sig=SECRET') ? readFileSync(QUIZ) : ''));
  onTestFinished(host.close);
  const [folder, out] = [scratch(), join(scratch(), 'out.json')];
  const study = studyOn(`${host.url}/quiz.jsonl?sig=SECRET`);
  const { stdout } = await ebbline(['run', study, '--cache', scratch(), '--json', '--export', folder, '--out', out]);
  const written = [out, ...readdirSync(folder).map((name) => join(folder, name))];
  const leaking = [stdout, ...written.map((path) => readFileSync(path, 'utf8'))].filter(
    (text) => text.includes('SECRET') || text.includes(dirname(home)),
  );
  expect(leaking).toEqual([]);
  expect(readJson(out).study).toMatchObject({
    stages: [{ model: './one/model' }, { model: './two/model' }],
    tasks: [{ data: `${host.url}/quiz.jsonl` }],
  });
  expect(JSON.parse((await ebbline(['report', out, '--json'])).stdout).scores).toEqual(JSON.parse(stdout).scores);
});

test("a table's own records keep no path either", async () => {
  const folder = scratch();
  await ebbline([
    'report',
    write('m.csv', 'model,arc\n/home/ana/my runs/base,60\n/home/ana/my runs/sft,50'),
    '--export',
    folder,
  ]);
  expect(readFileSync(join(folder, 'result.json'), 'utf8').match(/home\/ana|my runs|\.\/sft/g)).toSatisfy(
    (found) => new Set(found).size === 1 && found[0] === './sft',
  );
});

test('an export replaces its own files and no others', async () => {
  const folder = scratch();
  const exported = (text: string) => ebbline(['report', write('m.csv', text), '--export', folder]);
  const textOf = (name: string) => readFileSync(join(folder, name), 'utf8');
  await exported('stage,a,b\na,80,10\nb,60,70\n');
  const figures = readdirSync(folder).filter((name) => name.endsWith('.svg'));
  expect((await exported('stage,c\nbase,80\ntuned,41\n')).code).toBe(0);
  expect(textOf('table.tex')).toContain('41.0');
  expect(figures.filter((name) => existsSync(join(folder, name))).length).toBeLessThan(figures.length);

  write('table.tex', 'My own table', folder);
  expect(await exported('stage,c\nbase,80\ntuned,52\n')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('table.tex: Ebbline did not write this file'),
  });
  expect([textOf('table.tex'), textOf('table.md')]).toEqual(['My own table', expect.stringContaining('41.0')]);
});

test('a reader that leaves early costs neither the files nor the exit code, and Ctrl+C leaves them whole', async () => {
  const [folder, out] = [scratch(), join(scratch(), 'out.json')];
  const targets = ['--cache', scratch(), '--export', folder, '--out', out];
  const piped = start(['run', studyOn(QUIZ), ...targets]);
  piped.child.stdout.destroy();
  piped.child.stderr.destroy();
  expect((await piped.ended).code).toBe(0);
  const written = () => [out, join(folder, 'result.json')].map((path) => readFileSync(path, 'utf8'));
  const whole = written();

  const row = (_, index) => JSON.stringify({ question: `Is ${index} odd?`, choices: ['yes', 'no'], answer: 'A' });
  const stopped = start(['run', studyOn(write('q.jsonl', Array.from({ length: 5000 }, row).join('\n'))), ...targets]);
  await expect.poll(() => stopped.output.stderr, { timeout: 60_000, interval: 10 }).toContain('Loading');
  stopped.child.kill('SIGINT');
  expect(await stopped.ended).toMatchObject({ code: 130, stderr: expect.stringContaining('stays as it was') });
  expect(written()).toEqual(whole);
});
