import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ebbline, runJson, start } from '../support/command';
import { checkpoint, evalFile } from '../support/models/tiny-chat';
import { cut, runFolder } from '../support/models/trainer-folders';
import { scratch } from '../support/paths';
import { readJson, write } from '../support/studies';

const cache = scratch();
const PATIENT = { timeout: 120_000, interval: 200 };

test('--summary keeps a model card whole, and replaces only its own part', async () => {
  const card = write('README.md', '# My model\n');
  const args = ['--eval', evalFile(), '--limit', '2', '--summary', card];
  const folder = runFolder({ 'checkpoint-1': checkpoint('lora') });
  const { recommendation, tasks } = await runJson(folder, cache, args);
  expect(recommendation).toEqual({ stage: 'checkpoint-1', isSafe: false, reason: expect.any(String) });
  expect(tasks).toEqual(expect.arrayContaining(['eval', 'eval loss', 'facts', 'stopping', 'drift']));

  write('README.md', `${readFileSync(card, 'utf8')}\n## Licence\n`, join(card, '..'));
  await runJson(folder, cache, args);
  const text = readFileSync(card, 'utf8');
  expect(text).toMatch(/^# My model\n+<!-- ebbline -->\n### Ebbline: run\n[^]*<!-- \/ebbline -->\n+## Licence\n$/);
  expect(text.split(recommendation.reason)).toHaveLength(2);
  expect((await ebbline(['run', folder, '--eval', args[1], '--summary', args[1]])).stderr).toContain(
    'a file that the study reads',
  );
});

test('--max-perplexity-rise gets passages to check, also with a chat model', async () => {
  const args = ['--limit', '2', '--max-perplexity-rise', '1000000'];
  expect((await runJson(runFolder({ 'checkpoint-1': checkpoint('lora') }), cache, args)).tasks).toContain('text-en');
});

test('--watch waits for half-written files, keeps what was rotated away, and ends with the training', async () => {
  const [folder, out] = [join(scratch(), 'run'), join(scratch(), 'result.json')];
  const save = (step: number, ...fills) => {
    mkdirSync(join(folder, `checkpoint-${step}`), { recursive: true });
    for (const fill of fills.flat()) fill(join(folder, `checkpoint-${step}`));
  };
  const stages = () => (existsSync(out) ? readJson(out).study.stages.map(({ name }) => name) : []);
  const args = ['--eval', evalFile(), '--limit', '2', '--cache', cache, '--json'];
  const { child, output, ended } = start(['run', folder, '--watch', '--port', '0', '--out', out, ...args]);
  onTestFinished(() => void child.kill());
  await expect.poll(() => output.stderr, PATIENT).toContain('Watching');

  save(1, checkpoint('lora', 1, 3));
  save(2, checkpoint('dora', 2, 3), cut('adapter_model.safetensors'));
  await expect.poll(stages, PATIENT).toEqual(['base', 'checkpoint-1']);
  save(2, checkpoint('dora', 2, 3));
  await expect.poll(stages, PATIENT).toContain('checkpoint-2');
  rmSync(join(folder, 'checkpoint-1'), { recursive: true });
  save(3, checkpoint('head', 3, 3));

  const { code, stdout } = await ended;
  const watched = JSON.parse(stdout);
  expect([code, watched.complete, watched.gaps, readJson(out).study.look]).toEqual([0, true, [], 3]);
  expect(watched.provenance.stages.map(({ isDeleted }) => isDeleted)).toEqual([undefined, true, undefined, undefined]);
  expect(watched.recommendation.stage).not.toBe('checkpoint-1');
  const again = await ebbline(['run', folder, '--watch', '--port', '0', '--out', out, ...args]);
  expect(again.stderr).toContain('it holds the scores of "checkpoint-1", which cannot be made again');
  save(1, checkpoint('lora', 1, 3));
  expect(watched.scores).toEqual((await runJson(folder, cache, args)).scores);
});
