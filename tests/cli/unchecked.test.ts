/** What a run could not score or compare fails a limit, and is named. */
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkLimits } from '../../src/report/verdicts/limits';
import { reportOf } from '../../src/report/report-of';
import { modelPath } from '../support/models/checkpoints';
import { ebbline } from '../support/command';
import { FIXTURES, scratch } from '../support/paths';
import { jsonLines, predictionsFolder } from '../support/results/predictions';
import { ranHere } from '../support/results/results';
import { write } from '../support/studies';
import { adapter, BASE, cut, model, runFolder } from '../support/models/trainer-folders';

const rows = Array.from({ length: 400 }, (_, id) => ({ id, question: `Twice ${id}?`, answer: `${2 * id}` }));
const right = rows.map(({ id, answer }) => ({ id, prediction: answer }));

test.each([
  ['are all there', right, 0, ''],
  [
    'are half errors',
    right.map((row) => (row.id % 2 ? { ...row, error: 'timeout' } : row)),
    2,
    '200 rows with an "error"',
  ],
  ['are cut short', right.slice(0, 300), 2, '400 at "base" and 300 at "tuned"'],
])('predictions that %s', async (_, tuned, code, message) => {
  const files = [write('base.jsonl', jsonLines(right)), write('tuned.jsonl', jsonLines(tuned))];
  const scoring = ['--benchmark', 'question_answer', '--annotations', write('a.jsonl', jsonLines(rows))];
  const outcome = await ebbline(['score', ...scoring, ...files, '--max-forgetting', '2']);
  expect(outcome.code).toBe(code);
  expect(outcome.stderr.match(/^not checked:.*/gm)?.join() ?? '').toContain(message);
});

test('predictions that are all cut short alike', async () => {
  const files = ['base', 'tuned'].map((stage) => write(`${stage}.jsonl`, jsonLines(right.slice(0, 300))));
  const scoring = ['--benchmark', 'question_answer', '--annotations', write('a.jsonl', jsonLines(rows))];
  expect(await ebbline(['score', ...scoring, ...files, '--max-forgetting', '2'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('not checked: The predictions answer only 300 of the 400 items'),
  });
});

const ran = (folder: string, ...options: string[]) =>
  ebbline(['run', folder, '--cache', scratch(), '--json', ...options]);

test('a checkpoint that is cut off is named, and those around it are scored', async () => {
  const folder = runFolder({
    'checkpoint-1': [adapter('dora'), cut('adapter_model.safetensors')],
    'checkpoint-2': adapter('lora'),
  });
  const { code, stdout } = await ran(folder);
  const { scores, verdicts, complete } = JSON.parse(stdout);
  expect([code, complete, scores.map(([english]) => english !== null)]).toEqual([2, false, [true, false, true]]);
  expect(verdicts[0]).toMatch(/^Not scored: Stage "checkpoint-1": .*the file is cut off/);
});

test('a model that was passed over fails a limit, and a final adapter with another scale is no copy', async () => {
  const folder = runFolder({
    'checkpoint-1': adapter('lora'),
    final: adapter('lora', { lora_alpha: 99 }),
    shipped: model(1),
  });
  const { code, stdout, stderr } = await ran(folder, '--max-perplexity-rise', '1000000');
  expect([code, JSON.parse(stdout).stages]).toEqual([2, ['base', 'checkpoint-1', 'final']]);
  expect(stderr).toMatch(/not checked: .* also holds shipped, which was not scored/);
});

test('a full fine-tune passes a limit only against its base', async () => {
  const folder = runFolder({ 'checkpoint-1': model(1), 'checkpoint-2': model(2) });
  expect(await ran(folder, '--max-perplexity-rise', '5', '--limit', '4')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/not checked: .*Give it with --base/),
  });
  expect((await ran(folder, '--max-perplexity-rise', '5', '--base', BASE, '--limit', '4')).code).toBe(0);
});

const stages = ['a', 'b'].map((name) => ({ name, model: modelPath('headless-f32') }));
const TEXT = { name: 'text', benchmark: 'perplexity', data: join(FIXTURES, 'rows/passages.jsonl') };

test.each([
  ['start tokens', (stage, name) => (stage.prefixToken = name)],
  [
    'devices',
    (stage, name) => Object.assign(stage, { rounding: 'int8', devices: [{ kind: name === 'a' ? 'wasm' : 'native' }] }),
  ],
])('a stored result whose stages differ in their %s gets no verdict', async (aspect, change) => {
  const { result } = await ranHere({ stages, tasks: [TEXT] });
  expect(checkLimits(reportOf(result), { maxPerplexityRise: 5 }).exitCode).toBe(0);
  result.provenance.stages.forEach((stage, position) => change(stage, stages[position].name));
  const report = reportOf(result);
  expect(report.warnings.join()).toContain(`differ in their ${aspect}`);
  expect([report.evidence.findings, checkLimits(report, { maxPerplexityRise: 5 }).exitCode]).toEqual([[], 2]);
});

test('the alphabet puts neither the files of a wildcard nor a folder of predictions in order', async () => {
  const logs = join(FIXTURES, 'imports/logs/by-name');
  const files = readdirSync(logs, { recursive: true }).filter((name) => name.endsWith('.json'));
  const [alphabetical, typed] = [files.toSorted(), files.toSorted().reverse()].map((names) =>
    ebbline(['report', ...names.map((name) => join(logs, name))]),
  );
  expect(await alphabetical).toMatchObject({ code: 2, stderr: expect.stringContaining('In which order') });
  expect((await typed).stdout).toContain('−30.0');

  const folder = predictionsFolder({ base: { gqa: 80 }, sft: { gqa: 70 }, dpo: { gqa: 60 } });
  expect(await ran(folder)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('whether "dpo" came before "sft"'),
  });
  expect(JSON.parse((await ran(folder, '--order', 'base,sft,dpo')).stdout).stages).toEqual(['base', 'sft', 'dpo']);
});
