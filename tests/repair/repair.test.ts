import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { nodePlatform } from '../../src/cli/node-platform';
import { range } from '../../src/common/numbers';
import { Adam } from '../../src/common/adam';
import { repair } from '../../src/repair/repair';
import { RECIPE } from '../../src/repair/recipe';
import { objectionTo } from '../../src/repair/words';
import { checkStudy } from '../../src/study/parse';
import { BENCHMARK_NAMES } from '../../src/benchmarks/benchmarks';
import { ebbline, runJson } from '../support/command';
import { repairable } from '../support/models/repairable';
import { scratch } from '../support/paths';
import { portable, readJson, write } from '../support/studies';

let tiny;
const cache = scratch();
beforeAll(async () => void (tiny = await repairable()));

const rowsIn = (path) => readFileSync(path, 'utf8').split('\n').map(JSON.parse);
const textsIn = (path) => rowsIn(path).map(({ text }) => text);
const weightsOf = async ({ saved }) => (await saved.folder.file('adapter_model.safetensors')).sha256();

/** It also gives the requests of every step of the fit. `onStep` may stop it. */
async function repairHere(change = {}, { onStep, own = cache, ...options } = {}) {
  const real = await nodePlatform({ cache: own, device: 'wasm' });
  const [steps, notices, stop] = [[], [], new AbortController()];
  async function openTrainer(order) {
    const trainer = await real.openTrainer(order);
    const gradient = async (factors, examples) => {
      await onStep?.(steps.push(examples.map(({ request }) => request)), stop);
      if (!onStep) steps.push(examples.map(({ request }) => request));
      return trainer.gradient(factors, examples);
    };
    return { ...trainer, gradient };
  }
  const study = checkStudy({ ...portable(tiny.study), ...change }, 'study', BENCHMARK_NAMES);
  const listeners = { signal: stop.signal, onProgress() {}, onNotice: (notice) => notices.push(notice) };
  const made = await repair(study, { ...real, openTrainer }, { out: './repaired', ...listeners, ...options });
  return { ...made, steps, notices };
}

describe('ebbline repair', () => {
  const command = (out, ...more) => ebbline(['repair', tiny.study, '--out', out, '--cache', cache, ...more]);

  test('writes an adapter that scores what it reports, and never writes over it', async () => {
    const [out, file] = [join(scratch(), 'repaired'), join(scratch(), 'result.json')];
    const { code, stdout, stderr } = await command(out, '--train', tiny.train, '--json', '--result', file);
    expect([code, stderr]).toEqual([0, expect.stringContaining(`Saved the repair to ${out}, as a PEFT adapter`)]);
    const { outcome, confirmed, candidates, report } = JSON.parse(stdout);
    expect([outcome, report.stages]).toEqual(['repaired', ['base', 'tuned', 'repaired']]);
    expect([...new Set(candidates.map(({ kind }) => kind))]).toEqual(['scaled', 'fitted']);
    const [base, tuned, repaired] = report.scores.map((row) => row.map(Math.log));
    expect(confirmed.learned[0].share).toBeCloseTo((repaired[0] - base[0]) / (tuned[0] - base[0]), 6);
    expect(confirmed.forgotten[0].share).toBeCloseTo((repaired[1] - tuned[1]) / (base[1] - tuned[1]), 6);
    expect(Math.min(confirmed.kept, confirmed.undone)).toBeGreaterThan(0.6);

    const texts = readJson(file).tasks[1].items.map(({ requests: [{ text }] }) => ({ text }));
    const tasks = [{ name: 'english', benchmark: 'perplexity', data: write('english.json', texts) }];
    const again = await runJson(write('study.json', { stages: [{ name: 'it', model: out }], tasks }), scratch());
    expect(again.scores[0][0]).toBeCloseTo(report.scores[2][1], 2);
    expect(readFileSync(join(out, 'README.md'), 'utf8')).not.toContain(tiny.folder);

    const [names, second] = [readdirSync(out), await command(out)];
    expect([second.code, second.stderr, readdirSync(out)]).toEqual([2, expect.stringContaining('never writes'), names]);
  });

  test('keeps a training file that is given as the result', async () => {
    const train = write('rows.jsonl', readFileSync(tiny.train));
    const { code, stderr } = await command(join(scratch(), 'repaired'), '--train', train, '--result', train);
    expect([code, stderr]).toEqual([2, expect.stringContaining('Give --result another path')]);
    expect(readFileSync(train)).toEqual(readFileSync(tiny.train));
  });

  test.each([
    [['--train', 'absent.jsonl'], 'absent.jsonl'],
    [['--stage', 'tunde'], 'there is no stage "tunde"'],
    [['--stage', 'base'], 'a fine-tune after it'],
  ])('refuses %j before it tries anything', async (more, message) => {
    const out = join(scratch(), 'repaired');
    const { code, stderr } = await command(out, ...more);
    expect([code, stderr.split('\n').at(-2), existsSync(out)]).toEqual([2, expect.stringContaining(message), false]);
    expect(stderr).not.toContain('Trying');
  });
});

describe('a repair', () => {
  // Short rounds keep these tests quick.
  beforeAll(() => void Object.assign(RECIPE, { roundSteps: 6, mostRounds: 2, leastProgress: -1, rate: 0.15 }));

  test('fits on no row that it chooses or confirms on, even if the training file holds them', async () => {
    const train = write('train.json', [...rowsIn(tiny.eval), ...rowsIn(tiny.train).slice(0, 9)]);
    const { steps, notices, result } = await repairHere({}, { train });
    const fitted = new Set(steps.flat().map(({ text }) => text));
    expect(textsIn(tiny.train).filter((text) => fitted.has(text))).toHaveLength(9);
    expect([...textsIn(tiny.eval), ...textsIn(tiny.english)].filter((text) => fitted.has(text))).toEqual([]);
    expect(notices).toContainEqual(expect.stringContaining('leaves out 30 rows'));
    expect(result.tasks.map(({ items }) => items.length)).toEqual([20, 16]);
  });

  test('without a training file, learns its own replies to a third of the Alpaca rows, and confirms on others', async () => {
    const rows = textsIn(tiny.eval).map((output, row) => ({ instruction: 'Count.', input: `${row}.`, output }));
    const numbers = { name: 'numbers', benchmark: 'assistant_loss', data: write('eval.json', rows) };
    const own = await repairHere({ tasks: [numbers, portable(tiny.study).tasks[1]] });
    const fitted = new Set(own.steps.flat().flatMap(({ context }) => context ?? []));
    expect([fitted.size, own.confirmed.learned[0].items]).toEqual([10, 10]);
    expect(own.result.tasks[0].items.filter(({ requests }) => fitted.has(requests[0].context))).toEqual([]);
  });

  test('goes on after a stop, repeats no step, and ends with the same weights', async () => {
    const [own, train] = [scratch(), tiny.train];
    const first = await repairHere({}, { train, own, onStep: (step, stop) => step === 8 && stop.abort() });
    expect([first.outcome, first.saved]).toEqual(['stopped', undefined]);
    const [second, whole] = [await repairHere({}, { train, own }), await repairHere({}, { train, own: scratch() })];
    expect([...first.steps, ...second.steps]).toEqual(whole.steps);
    expect(await weightsOf(second)).toBe(await weightsOf(whole));
  });

  test('cuts the search short to keep its budget, and confirms the best so far', async () => {
    // The forecast leaves the search about two seconds, and the first step takes longer than that.
    const forecaster = { fit: async (study) => ({ fits: 'all', study }), secondsFor: async () => (600 - 3 - 2) / 1.5 };
    const onStep = () => new Promise((done) => setTimeout(done, 2000));
    const train = write('train.json', rowsIn(tiny.train).slice(1));
    const { steps, tried, outcome } = await repairHere({}, { train, onStep, budget: { seconds: 600, forecaster } });
    expect(steps.length).toBeLessThan(2);
    expect(tried.map(({ kind }) => kind)).not.toContain('fitted');
    expect(outcome).toMatch(/repaired|stopped/);
  });

  test('gives a full fine-tune back as a whole model', async () => {
    const whole = join(scratch(), 'whole');
    await ebbline(['save', tiny.study, 'tuned', '--whole', '--out', whole, '--cache', cache]);
    const stages = [portable(tiny.study).stages[0], { name: 'tuned', model: whole, learned: ['numbers'] }];
    const { saved, summary, tried } = await repairHere({ stages }, { train: tiny.train });
    expect([saved.isAdapter, saved.folder.names]).toEqual([false, expect.arrayContaining(['model.safetensors'])]);
    expect(summary[1]).toContain('corrective adapter');
    expect(tried.at(-1).undone).toBeGreaterThan(tried[0].undone);
  });

  test('writes nothing if nothing was forgotten, or nothing learned', async () => {
    const [numbers, english] = portable(tiny.study).tasks;
    const [base, tuned] = portable(tiny.study).stages;
    const needless = await repairHere({ stages: [{ ...base, learned: [] }, tuned], tasks: [numbers] });
    expect([needless.outcome, needless.saved, needless.steps]).toEqual(['needless', undefined, []]);
    const unlearned = await repairHere({ tasks: [{ ...english, name: 'numbers' }, english] });
    expect([unlearned.outcome, unlearned.summary[0]]).toEqual([
      'failed',
      expect.stringContaining('not clearly learned'),
    ]);
  });

  test('goes on with the cheap candidates if the fit fails on every device', async () => {
    const onStep = () => Promise.reject(new Error('out of memory'));
    const { tried, notices } = await repairHere(
      {},
      { train: write('train.json', rowsIn(tiny.train).slice(2)), onStep },
    );
    expect(tried.map(({ kind }) => kind)).toEqual(['scaled', 'scaled', 'scaled']);
    expect(notices).toContainEqual(expect.stringMatching(/^The fit was given up: .*ran out of memory/));
  });
});

test.each([
  [{}, undefined],
  [{ kept: 0.85, undone: 0.7 }, 'That gives up too much of the learning.'],
  [{ isClearlyLessForgetful: false }, 'That is no clear gain, since it may be noise.'],
  [{ broken: ['facts'] }, 'But it clearly breaks "facts".'],
])('the objection to a candidate with %j is: %s', (change, objection) => {
  expect(objectionTo({ kept: 0.95, undone: 0.7, broken: [], isClearlyLessForgetful: true, ...change })).toBe(objection);
});

test('Adam takes the steps of PyTorch', () => {
  const adam = Adam.from(Float32Array.of(1, -2));
  for (const _ of range(5))
    adam.step(
      adam.factors.map((value) => value ** 3),
      Float32Array.of(0.1, 0.1),
    );
  // torch.optim.Adam with lr=0.1 and betas=(0.9, 0.99), on the sum of x ** 4 / 4.
  expect([...adam.factors]).toEqual([0.532969, -1.511412].map((value) => expect.closeTo(value, 5)));
});
