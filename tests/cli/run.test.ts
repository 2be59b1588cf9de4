import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyModel, modelPath } from '../support/models/checkpoints';
import { ebbline, runJson, start } from '../support/command';
import { assertParity } from '../support/parity';
import { FIXTURES, scratch } from '../support/paths';
import { jsonLines } from '../support/results/predictions';
import { readJson, tinyExpected, tinyStudy, write } from '../support/studies';
import { COMMIT, mockHub, staticHost } from '../support/web';

const TINY = join(FIXTURES, 'tiny.study.json');
const study = tinyStudy();
const STRICT = { choice: 0.001, token: 0.00005 };
const SIXTEEN_BITS = { choice: 0.004, token: 0.0002 };

test.each(['f32', 'q8', 'q4'].flatMap((precision) => ['native', 'wasm'].map((device) => [precision, device])))(
  'tiny llamas match the harness on equally rounded weights at %s on %s',
  async (precision, device) => {
    const { items, provenance } = await runJson(write('s.json', tinyStudy({ precision })), scratch(), [
      '--device',
      device,
    ]);
    // On WASM, rounded weights meet inputs of 16 bits.
    assertParity(items, tinyExpected(precision), device === 'wasm' && precision !== 'f32' ? SIXTEEN_BITS : STRICT);
    expect(provenance.stages[0].devices).toMatchObject([{ kind: device }]);
  },
);

test("onnxruntime's telemetry is off, so it stores no id for the device", async () => {
  const home = scratch();
  // onnxruntime is silent in CI anyway, so the run must not look like one.
  const outside = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
  await runJson(TINY, scratch(), ['--device', 'native'], { ...outside, HOME: home });
  expect(readdirSync(home)).toEqual([]);
});

test('the precisions differ by more than the parity check allows, so that it can fail', () => {
  expect(() => assertParity(tinyExpected('q8'), tinyExpected('f32'))).toThrow('no parity');
});

test('the table goes to standard output, the result to its file, and all else to standard error', async () => {
  const out = join(scratch(), 'result.json');
  const { code, stdout, stderr } = await ebbline(['run', TINY, '--cache', scratch(), '--out', out]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^stage +quiz +quiz-shots +passages +A_t +F_t +noise$/m);
  expect(stdout).toMatch(/^tied-bf16 +12\.5 \(2\.2–47\.1\)~ .* 12\.5 +– +–$/m);
  expect(stderr).toMatch(/^60 items to score\.[^]*% .*Scoring sharded-f16 on quiz/);

  const hash = (path: string) => createHash('sha256').update(readFileSync(path)).digest('hex');
  const { format, provenance, responses } = readJson(out);
  expect(format).toBe('ebbline-result/1');
  expect(provenance).toMatchObject({ precision: 'f32', versions: { ebbline: expect.any(String) } });
  expect(provenance.stages[0].sources[0].files).toContainEqual(
    expect.objectContaining({ sha256: hash(join(modelPath('tied-bf16'), 'model.safetensors')) }),
  );
  expect(provenance.tasks[0].data).toMatchObject({ rows: 8, sha256: hash(join(FIXTURES, 'rows/quiz.jsonl')) });
  expect(responses[0][2][3][0].texts).toEqual([
    { logProbs: [expect.any(Number), expect.any(Number)], offsets: [0, 1] },
  ]);
});

test('--budget picks a limit from the stored speed, and says so', async () => {
  const [cache, out] = [scratch(), join(scratch(), 'result.json')];
  const within = (time: string, study = TINY) =>
    ebbline(['run', study, '--cache', cache, '--out', out, '--budget', time]);
  expect((await within('an hour')).stderr).toMatch(/^All items fit in 1 hour[^]*60 items to score.\nThe run will take/);

  // On a device of a known speed, the rest does not depend on the machine.
  const speeds = join(cache, 'responses-1/speeds.jsonl');
  const [key] = JSON.parse(readFileSync(speeds, 'utf8').split('\n')[1]);
  const [none, token] = [0, 0.01].map((perLayer) => ({ perLayer, perWeight: 0 }));
  writeFileSync(
    speeds,
    JSON.stringify([key, { speed: { start: 0, load: none, token, pass: none, answersAtOnce: 16 }, paces: {} }]),
  );
  const row = (_, index) => ({ question: `Is ${index} odd? `.repeat(12), choices: ['yes', 'no'], answer: 'A' });
  const data = write('quiz.jsonl', jsonLines(Array.from({ length: 500 }, row)));
  const stages = [{ name: 'base', model: modelPath('tied-bf16') }];
  const large = write('s.json', {
    precision: 'f32',
    stages,
    tasks: [{ name: 'quiz', benchmark: 'multiple_choice', data }],
  });
  expect(await within('1s', large)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Even the smallest sample'),
  });
  expect(await within('2', large)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Write "2m" for minutes'),
  });
  const [, limit] = /fits in 2 minutes\. .*--limit (\d+)/.exec((await within('2m', large)).stderr);
  expect(readJson(out).study.limit).toBe(Number(limit));
  expect(readJson(out).tasks[0].items).toHaveLength(Number(limit));
});

function cutOff() {
  const folder = copyModel('tied-bf16');
  truncateSync(join(folder, 'model.safetensors'), 300_000);
  return folder;
}
const lastStage = (change: object) => ({ stages: study.stages.with(2, { ...study.stages[2], ...change }) });
const lastTask = (change: object) => ({ tasks: study.tasks.with(2, { ...study.tasks[2], ...change }) });

test.each([
  ['a misspelt field', { limt: 3 }, /s\.json: unknown field "limt"\. Did you mean "limit"\?/],
  ['an unknown stage', lastStage({ after: 'tied' }), /stage "headless-f32": "after" names the unknown stage "tied"/],
  ['an unknown task', lastStage({ learned: ['qiuz'] }), /unknown task "qiuz"\. Did you mean "quiz"\?/],
  ['a missing folder', lastStage({ model: './nowhere' }), /Stage "headless-f32": \.\/nowhere: there is no folder at /],
  [
    'a cut-off file at the only stage',
    { stages: [{ name: 'only', model: cutOff() }] },
    /model\.safetensors: the file is cut off: it has 300,000 bytes/,
  ],
  ['a missing data file', lastTask({ data: './none.csv' }), /none\.csv: there is no file at /],
  [
    'a bad row',
    lastTask({ data: write('d.jsonl', '{"text":"a"}\n\n{"txt":"b"}') }),
    /d\.jsonl, line 3: "text" is missing/,
  ],
  ['a window past the context', lastTask({ window: 128 }), /Stage "headless-f32": its context holds 96 tokens/],
])('%s gets one line and exit 2, before any model work', async (_, change, message) => {
  const { code, stdout, stderr } = await ebbline(['run', write('s.json', tinyStudy(change)), '--cache', scratch()]);
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr).toMatch(/^error: [^\n]+\n$/);
  expect(stderr).toMatch(message);
});

test.each([
  [['run', 'nowhere.json'], 'there is no such file'],
  [['run', TINY, '--out', '/nowhere/r.json'], 'the result cannot be written here'],
  [['run', TINY, '--out', TINY], 'it is the study'],
  [['run', TINY, '--cache', TINY], 'responses cannot be saved here'],
  [['run', TINY, '--jsno'], 'Did you mean --json?'],
  [['--port', 'x'], 'Give a number from 0 to 65535'],
  [[write('s.json', tinyStudy(lastStage({ model: './nowhere' })))], 'there is no folder at'],
])('ebbline %j exits 2', async (args, message) => {
  expect(await ebbline(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test('Ctrl+C prints what there is, and the same command finishes it', async () => {
  const args = ['run', TINY, '--json', '--device', 'wasm', '--cache', scratch()];
  const { child, output, ended } = start(args);
  while (!output.stderr.includes('Loading sharded-f16')) await once(child.stderr, 'data');
  child.kill('SIGINT');
  const stopped = await ended;
  expect(stopped.code).toBe(130);
  expect(JSON.parse(stopped.stdout)).toMatchObject({ complete: false, average: [expect.any(Number), null, null] });
  const resumed = await ebbline(args);
  expect(resumed.stderr).not.toContain('Loading tied-bf16');
  assertParity(JSON.parse(resumed.stdout).items, tinyExpected('f32'));
});

test('Hub ids follow HF_ENDPOINT, HF_HOME and HF_TOKEN, and are downloaded once', async () => {
  const hub = await mockHub(join(FIXTURES, 'models'));
  hub.faults.token = 'secret';
  const env = { HF_ENDPOINT: hub.url, HF_HOME: scratch(), HF_HUB_CACHE: '', HF_TOKEN: 'secret' };
  const path = write(
    's.json',
    tinyStudy({ stages: study.stages.map((stage) => ({ ...stage, model: `tiny/${stage.name}` })) }),
  );
  const first = await ebbline(['run', path, '--json', '--cache', scratch()], env);
  const second = await runJson(path, scratch(), [], env).finally(hub.close);
  expect(first.stderr).toMatch(/^To download: \d+ kB of tiny\/tied-bf16\./);
  expect(first.stdout).not.toContain('secret');
  expect(hub.weightDownloads()).toHaveLength(5);
  expect(second.provenance.stages[0].sources[0].revision).toBe(COMMIT);
  assertParity(second.items, tinyExpected('f32'));
});

test('checkpoints and data at URLs are the same work as on disk', async () => {
  const [host, cache] = [await staticHost(FIXTURES), scratch()];
  const path = write('s.json', readFileSync(TINY, 'utf8').replaceAll('"./', `"${host.url}/`));
  assertParity((await runJson(path, cache).finally(host.close)).items, tinyExpected('f32'));
  expect((await ebbline(['run', TINY, '--cache', cache])).stderr).toMatch(/^0 items to score/);
});
