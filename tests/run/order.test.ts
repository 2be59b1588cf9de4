import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { BENCHMARK_NAMES } from '../../src/benchmarks/benchmarks';
import { nodePlatform } from '../../src/cli/node-platform';
import { drawingOrder, sampleRows } from '../../src/data/sample';
import { range, sum } from '../../src/common/numbers';
import { inspectStudy } from '../../src/run/stages/inspect';
import { evaluate } from '../../src/run/evaluate';
import { chooseCuts, partsOf } from '../../src/run/schedule';
import { planRun, summarisePlan } from '../../src/run/plan';
import { reportOf } from '../../src/report/report-of';
import { ResponseWriter } from '../../src/run/run';
import { checkStudy } from '../../src/study/parse';
import { scratch } from '../support/paths';
import { jsonLines } from '../support/results/predictions';
import { tinyStudy, write } from '../support/studies';

const SEED = { seed: 1 };

test('the items up to any cut are the sample of that limit', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 300 }), fc.nat(300), fc.nat(300), fc.nat(), (rows, extra, small, seed) => {
      const sample = sampleRows(rows, small + 1 + extra, seed);
      const [early, late] = partsOf(drawingOrder(sample, seed), [small + 1]);
      expect(early.map((item) => sample[item])).toEqual(sampleRows(rows, small + 1, seed));
      expect([...early, ...late].sort((a, b) => a - b)).toEqual(range(sample.length));
    }),
    SEED,
  );
});

test('cuts stay within their allowance, and are made wherever they are free', () => {
  const task = fc.record({ items: fc.integer({ min: 1, max: 5000 }), shots: fc.constantFrom(0, 1, 20, 500) });
  fc.assert(
    fc.property(fc.array(task, { minLength: 1 }), fc.constantFrom(0, 0.005, 0.03), (tasks, allowance) => {
      const costOf = (task, cuts) => tasks[task].items + (cuts.length + 1) * tasks[task].shots;
      const cuts = chooseCuts(
        tasks.map(({ items }) => items),
        costOf,
        allowance,
      );
      const [whole, cut] = [cuts.map(() => []), cuts].map((all) => sum(all.map((own, task) => costOf(task, own))));
      expect(cut).toBeLessThanOrEqual(whole * (1 + allowance));
      tasks.forEach(({ items, shots }, task) => {
        if (shots === 0 && items >= 20) expect(cuts[task].length).toBeGreaterThan(0);
        expect(Math.max(0, ...cuts[task])).toBeLessThan(items);
      });
    }),
    SEED,
  );
});

describe('a run on a clock', () => {
  const FILLER = 'and some words to give it length '.repeat(4);
  /** The alphabetically first half of the questions is answered right, and the other half wrong. */
  function quiz(name: string, rows: number) {
    const lines = range(rows).map((row) => ({
      question: `${row % 2 ? 'z' : 'a'} ${row} ${name} ${FILLER}`,
      choices: ['one', 'two'],
      answer: row % 2 ? 'B' : 'A',
    }));
    return { name, benchmark: 'multiple_choice', data: write('quiz.jsonl', jsonLines(lines)) };
  }

  /** Its engine takes requests alphabetically, as a real one does, and a second for each. */
  async function run(
    rows: number,
    loadSeconds: number,
    { cache = scratch(), stopAtLoad = Infinity, stopAt = Infinity, picks = [0, 1, 2] } = {},
  ) {
    let now = 0;
    const clock = vi.spyOn(performance, 'now').mockImplementation(() => now * 1000);
    onTestFinished(() => clock.mockRestore());
    let plan, finished;
    const [stop, loads, live] = [new AbortController(), [], []];
    const response = { kind: 'likelihood', texts: [-1, -2].map((logProb) => ({ logProbs: [logProb], offsets: [0] })) };
    async function answer(requests, onStep) {
      const sorted = range(requests.length).sort((a, b) => (requests[a].context < requests[b].context ? -1 : 1));
      for (let start = 0; start < sorted.length; start += 10) {
        const finished = sorted.slice(start, start + 10).map((index) => ({ index, response }));
        now += finished.length;
        if (now >= stopAt) stop.abort();
        await onStep({ finished, share: (start + finished.length) / sorted.length });
      }
    }
    async function openEngine({ checkpoint, signal }) {
      const stage = plan.stages.findIndex((own) => own.checkpoint.blueprint === checkpoint.blueprint);
      loads.push({ stage, done: finished.report().cells.map((row) => row.map(({ done }) => done)) });
      if (loads.length > stopAtLoad) stop.abort();
      signal.throwIfAborted();
      now += loadSeconds;
      return { device: { kind: 'wasm', detail: '', runtime: '' }, answer, async close() {} };
    }
    const platform = { ...(await nodePlatform({ cache })), openEngine };
    const stages = picks.map((pick, place) => ({ name: `stage-${place}`, model: tinyStudy().stages[pick].model }));
    const study = checkStudy({ stages, tasks: [quiz('first', rows), quiz('second', rows)] }, 'study', BENCHMARK_NAMES);
    const result = await evaluate(study, platform, {
      signal: stop.signal,
      onStart: async (...start) => void ([plan, finished] = start),
      onUpdate: ({ report }) => live.push(report().cells[0][0]),
    });
    return { loads, order: loads.map(({ stage }) => stage), live, now, report: reportOf(result) };
  }

  test('a long run gives every cell its sample first, and answers nothing twice', async () => {
    const { order, loads, now, report } = await run(400, 10);
    expect(order).toEqual([0, 1, 2, 0, 1, 2]);
    expect(loads[3].done.flat()).toEqual(Array(6).fill(40));
    expect(now).toBe(6 * 400 + 6 * 10);
    expect(report.scores.flat()).toEqual(Array(6).fill(50));
  });

  test('a run that was stopped in its first round finishes that round first', async () => {
    const cache = scratch();
    await run(400, 10, { cache, stopAtLoad: 1 });
    expect((await run(400, 10, { cache })).order).toEqual([1, 2, 0, 1, 2]);
  });

  test.each([
    ['is short', 30, 0],
    ['loads slowly', 400, 100],
  ])('a run that %s loads each stage once', async (_, rows, loadSeconds) => {
    expect((await run(rows, loadSeconds)).order).toEqual([0, 1, 2]);
  });

  test('a live estimate is that of a random sample, whatever the engine finished first', async () => {
    const { live } = await run(400, 10);
    const scoreAt = (limit: number) => (100 * sampleRows(400, limit, 0).filter((row) => row % 2 === 0).length) / limit;
    const estimates = [...new Set(live.map(({ estimate }) => estimate))];
    expect(estimates).toEqual([...new Set([null, ...[40, 80, 160, 400].map(scoreAt)])]);
    expect(new Set(live.map(({ done }) => done)).size).toBe(41);
  });

  test('a result that was stopped in the middle of a batch estimates from a random sample too', async () => {
    const [[{ done, sampled, estimate }]] = (await run(400, 0, { picks: [0], stopAt: 240 })).report.cells;
    expect(done).toBeGreaterThan(sampled + 20);
    expect(estimate).toBeCloseTo((100 * sampleRows(400, sampled, 0).filter((row) => row % 2 === 0).length) / sampled);
  });

  test('a repeated checkpoint waits for its twin to finish', async () => {
    const { loads } = await run(400, 10, { picks: [0, 1, 0] });
    expect(loads.map(({ done }) => done[0][0])).toEqual([0, 40, 40, 400]);
  });
});

test('a write starts at once, overlaps one pass and no more, and its failure is not lost', async () => {
  const writes = [];
  const writer = new ResponseWriter({ put: () => new Promise((resolve, reject) => writes.push({ resolve, reject })) });
  const responses = new Map([['key', { response: { kind: 'generation', text: '' } }]]);
  await writer.write('model', responses);
  const second = vi.fn();
  const waiting = writer.write('model', responses).then(second);
  await new Promise(setImmediate);
  expect([writes.length, second.mock.calls.length]).toEqual([2, 0]);
  writes[0].resolve();
  await waiting;
  writes[1].reject(new Error('disk full'));
  await expect(writer.written).rejects.toThrow('responses cannot be stored (disk full)');
});

test("a later stage's large files are hashed while the first runs, to the same result", async () => {
  const platform = await nodePlatform({ cache: scratch() });
  const study = checkStudy(tinyStudy({ limit: 2 }), 'study', BENCHMARK_NAMES);
  let release;
  const scoring = new Promise((resolve) => (release = resolve));
  const slowFiles = [];
  const slow = (file) => file && slowFiles[slowFiles.push({ ...file, sha256: () => scoring.then(file.sha256) }) - 1];
  async function folder(reference: string) {
    const opened = await platform.sources.folder(reference);
    if (reference === study.stages[0].model) return opened;
    return {
      ...opened,
      file: async (name) => (/\.safetensors$/.test(name) ? slow : (same) => same)(await opened.file(name)),
    };
  }
  const [sources, folders] = [{ ...platform.sources, folder }, new Map()];
  // Only once their headers are read can they pass for large.
  await inspectStudy(study, sources, folders);
  for (const file of slowFiles) file.size += 1e8;
  const onStart = async (plan) => expect(summarisePlan(plan)).toMatchObject({ isUpperBound: true, itemsLeft: 18 });
  const onUpdate = ({ progress }) => progress.activity.kind === 'score' && release();
  const result = await evaluate(study, { ...platform, sources, folders }, { onStart, onUpdate });
  expect(reportOf(result).isComplete).toBe(true);
  expect(summarisePlan(await planRun(study, platform))).toMatchObject({ isUpperBound: false, itemsLeft: 0 });
});
