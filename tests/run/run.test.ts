import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BENCHMARK_NAMES } from '../../src/benchmarks/benchmarks';
import { nodePlatform } from '../../src/cli/node-platform';
import { evaluate } from '../../src/run/evaluate';
import { summarisePlan } from '../../src/run/plan';
import { checkResult } from '../../src/result/result';
import { reportOf } from '../../src/report/report-of';
import { itemScores } from '../../src/result/scores';
import { checkStudy } from '../../src/study/parse';
import { copyModel, modelPath } from '../support/models/checkpoints';
import { assertParity } from '../support/parity';
import { scratch } from '../support/paths';
import { tinyExpected, tinyStudy } from '../support/studies';

/** Runs on the real engine, and counts what reaches it. `afterStep` may stop the run or break the device. */
async function run(
  study: object,
  cache: string,
  afterStep?: (now: { stop(): void; device: string; answered: number }) => void,
  store = {},
) {
  const real = await nodePlatform({ cache });
  const work = { engines: 0, answered: 0, planned: 0 };
  const stop = new AbortController();
  async function openEngine(order) {
    const engine = await real.openEngine(order);
    work.engines++;
    const answer = (requests, onStep) =>
      engine.answer(requests, async (step) => {
        work.answered += step.finished.length;
        await onStep(step);
        afterStep?.({ stop: () => stop.abort(), device: order.device, answered: work.answered });
      });
    return { ...engine, answer };
  }
  const platform = { ...real, openEngine, responses: { ...real.responses, ...store } };
  const onStart = async (plan) => void (work.planned = summarisePlan(plan).itemsLeft);
  const result = await evaluate(checkStudy(study, 'study', BENCHMARK_NAMES), platform, {
    signal: stop.signal,
    onStart,
  });
  return { ...work, result, report: reportOf(result) };
}

const study = tinyStudy();
const ITEMS_A_STAGE = 20;

test('a second run, a new stage and a larger limit repeat no model work', async () => {
  const cache = scratch();
  const two = { ...study, stages: study.stages.slice(0, 2) };
  expect(await run({ ...two, limit: 3 }, cache)).toMatchObject({ planned: 18, answered: 18, engines: 2 });
  expect(await run({ ...two, limit: 3 }, cache)).toMatchObject({ planned: 0, answered: 0, engines: 0 });
  expect(await run(two, cache)).toMatchObject({ planned: 22, answered: 22 });
  const whole = await run(study, cache);
  expect(whole).toMatchObject({ planned: ITEMS_A_STAGE, answered: ITEMS_A_STAGE, engines: 1 });
  assertParity(itemScores(whole.result), tinyExpected('f32'));
});

test('another precision or window is other work', async () => {
  const [cache, one] = [scratch(), { ...study, stages: study.stages.slice(0, 1) }];
  await run(one, cache);
  expect((await run({ ...one, precision: 'q8' }, cache)).answered).toBe(ITEMS_A_STAGE);
  expect((await run({ ...one, tasks: one.tasks.with(2, { ...one.tasks[2], window: 16 }) }, cache)).answered).toBe(4);
});

test('a run that is stopped after every pass still answers each request once, even with half a line in its cache', async () => {
  const cache = scratch();
  const attempts = [];
  do {
    attempts.push(await run(study, cache, ({ stop, answered }) => answered > 0 && stop()));
    for (const file of readdirSync(join(cache, 'responses-1')))
      appendFileSync(join(cache, 'responses-1', file), '\n["cut');
  } while (!attempts.at(-1).report.isComplete);
  expect(attempts[0].report.scores[2]).toEqual([null, null, null]);
  expect(attempts.length).toBeGreaterThan(9);
  expect(attempts.reduce((total, { answered }) => total + answered, 0)).toBe(3 * ITEMS_A_STAGE);
  assertParity(itemScores(attempts.at(-1).result), tinyExpected('f32'));
});

test('a device that fails in mid-run is replaced with a notice, and its finished work is kept', async () => {
  const { result, report, answered } = await run(study, scratch(), ({ device, answered }) => {
    if (device === 'native' && answered > 0) throw new Error('device lost');
  });
  expect(report.warnings[0]).toBe('The native CPU runtime failed (device lost), so the run went on with WASM.');
  expect(result.provenance.stages.map(({ devices }) => devices.map(({ kind }) => kind).sort())).toEqual([
    ['native', 'wasm'],
    ['wasm'],
    ['wasm'],
  ]);
  expect(answered).toBe(3 * ITEMS_A_STAGE);
  assertParity(itemScores(result), tinyExpected('f32'));
});

test('a full store is not blamed on the device', async () => {
  const put = () => Promise.reject(new Error('quota exceeded'));
  await expect(run(study, scratch(), undefined, { put })).rejects.toThrow(
    'responses cannot be stored (quota exceeded)',
  );
});

test('one checkpoint given twice runs once, and is called identical', async () => {
  const stages = [study.stages[0], { name: 'copy', model: copyModel('tied-bf16') }];
  const { report, ...work } = await run({ ...study, stages }, scratch());
  expect(work).toMatchObject({ engines: 1, planned: ITEMS_A_STAGE });
  expect(report.isComplete).toBe(true);
  expect(report.warnings).toEqual([expect.stringContaining('Stages "tied-bf16" and "copy" have identical weights')]);
});

test('other prefix tokens, other tokenizers and cut prompts are each called out', async () => {
  const { report, result } = await run(study, scratch());
  expect(report.tokensDiffer).toEqual([false, false, true]);
  for (const words of [
    '<s> for "sharded-f16"',
    'Compare bits per byte',
    'In "quiz-shots", the start of 8 prompts was cut',
  ]) {
    expect(report.warnings.join()).toContain(words);
  }

  const saved = JSON.parse(JSON.stringify(result));
  expect(reportOf(checkResult(saved, 'r.json'))).toEqual(report);
  saved.responses[1][0].pop();
  expect(() => checkResult(saved, 'r.json')).toThrow('r.json: this result is damaged at "responses"');
});

test('an answer must leave room for its prompt', async () => {
  const [cache, [quiz]] = [scratch(), study.tasks];
  const asked = { name: 'asked', benchmark: 'question_answer', data: quiz.data, maxTokens: 90 };
  const short = { stages: [{ name: 'short', model: modelPath('headless-f32') }], limit: 2 };
  const { report } = await run({ ...short, tasks: [asked] }, cache);
  expect(report.gaps.join()).toMatch(/2 prompts was cut to fit the context of "short".*a lower "maxTokens"/);
  await expect(run({ ...short, tasks: [{ ...asked, maxTokens: 96 }] }, cache)).rejects.toThrow('no room for a prompt');
});
