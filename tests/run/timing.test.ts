import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { BENCHMARK_NAMES } from '../../src/benchmarks/benchmarks';
import { nodePlatform } from '../../src/cli/node-platform';
import { modelOf } from '../../src/models/architectures/architectures';
import { arithmeticOf, arithmeticOfModel } from '../../src/engine/cost/arithmetic';
import { compareTokens } from '../../src/engine/packing';
import { rateBetween } from '../../src/engine/cost/speed';
import { countTokens } from '../../src/models/tokenizer/token-counts';
import { sum } from '../../src/common/numbers';
import { planRun } from '../../src/run/plan';
import { evaluate } from '../../src/run/evaluate';
import { Schedule } from '../../src/run/schedule';
import { describeFit, fitBudget, SMALLEST_LIMIT } from '../../src/run/timing/budget';
import { exactDuration, parseDuration, roughDuration } from '../../src/run/timing/durations';
import { Estimator } from '../../src/run/timing/estimator';
import { newProfiler } from '../../src/run/timing/profiler';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { Forecaster } from '../../src/run/timing/forecaster';
import { corrected, paceFor, paceKey, Costs } from '../../src/run/timing/costs';
import { workOf, workloadOf } from '../../src/run/timing/workload';
import { checkStudy } from '../../src/study/parse';
import { pack } from '../support/models/passes';
import { FIXTURES, scratch } from '../support/paths';
import { jsonLines } from '../support/results/predictions';
import { ranHere } from '../support/results/results';
import { portable, tinyStudy, write } from '../support/studies';
import { VISION_STAGES, visionStudy } from '../support/models/vision';

const SEED = { seed: 1 };
const checked = (study: object) => checkStudy(study, 'study', BENCHMARK_NAMES);
const planOf = async (study: object, cache = scratch()) => planRun(checked(study), await nodePlatform({ cache }));

describe('arithmetic', () => {
  test("SmolLM2-135M's products are its 134,515,008 parameters, less those of its norms", () => {
    const sizes = { vocab_size: 49152, hidden_size: 576, intermediate_size: 1536, num_hidden_layers: 30 };
    const model = modelOf({ model_type: 'llama', ...sizes, num_attention_heads: 9, num_key_value_heads: 3 });
    const { perToken, perPrediction, perPair, layers } = arithmeticOfModel(model);
    expect(perToken + perPrediction + 61 * 576).toBe(134_515_008);
    expect([layers, perPair, perPrediction]).toEqual([30, 30 * 2 * 576, 49152 * 576]);
  });

  test('an export of another architecture is sized by its files', async () => {
    const { stages } = await planOf(portable(join(FIXTURES, 'exports/study.json')));
    const { blueprint } = stages[0].checkpoint;
    const [known, unknown] = [blueprint, { ...blueprint, config: { model_type: 'other' } }].map(arithmeticOf);
    expect(unknown.perToken).toBeGreaterThan(known.perToken);
    expect(unknown.perToken).toBeLessThan(10 * (known.perToken + known.perPrediction));
  });

  test('with a token a character, the workload is what the engine packs', async () => {
    const [plain, withShots, passages] = tinyStudy().tasks;
    const shotData = write(
      'shots.jsonl',
      jsonLines([1, 2, 3].map((n) => ({ question: `Is ${n} odd?`, choices: ['yes', 'no'], answer: 'A' }))),
    );
    const { tasks } = await planOf(tinyStudy({ tasks: [plain, { ...withShots, shotData }, passages] }));
    for (const task of tasks.slice(0, 2)) {
      const codes = (text: string) => text.split('').map((unit) => unit.charCodeAt(0));
      const sequences = [...task.requests.values()]
        .flatMap(({ context, continuations }) =>
          continuations.map((text) => ({ tokens: codes(context + text), firstScored: context.length })),
        )
        .sort((a, b) => compareTokens(a.tokens, b.tokens));
      const [{ tokens }] = pack(sequences, 1e9);
      const counted = workloadOf(workOf(task), { tokensPerCharacter: 1 }).tokens;
      // Choices that start alike share a little more.
      expect(counted / tokens.length).toBeGreaterThanOrEqual(1);
      expect(counted / tokens.length).toBeLessThan(1.15);
    }
  });

  test('a rate explains the times that it came from', () => {
    const amount = fc.double({ min: 1e-3, max: 1, noNaN: true });
    fc.assert(
      fc.property(amount, amount, (perLayer, perWeight) => {
        const timed = (layers, weights) => ({ layers, weights, seconds: layers * perLayer + weights * perWeight });
        expect(rateBetween(timed(2, 10), timed(4, 8000))).toEqual({
          perLayer: expect.closeTo(perLayer),
          perWeight: expect.closeTo(perWeight),
        });
      }),
      SEED,
    );
    const noisy = rateBetween({ layers: 2, weights: 10, seconds: 9 }, { layers: 4, weights: 8000, seconds: 1 });
    expect(Math.min(noisy.perLayer, noisy.perWeight)).toBeGreaterThan(0);
  });

  test('images cost their tower once, and again only under another tower', async () => {
    const costsOf = (plan) => plan.stages.map((_, stage) => sum(new Schedule(plan, new Costs(plan)).costsAt(stage)));
    const plan = await planOf(visionStudy());
    const [base, decoderLora, fullLora] = costsOf(plan);
    const alone = async (stage) =>
      costsOf(await planOf(visionStudy({ stages: [{ ...VISION_STAGES[0], ...VISION_STAGES[stage] }] })))[0];
    const tower = 3 * arithmeticOf(plan.stages[0].checkpoint.blueprint).images.whole.products;
    expect((await alone(1)) - decoderLora).toBeCloseTo(tower);
    expect(await alone(2)).toBe(fullLora);
    // The adapter's own products cost something too.
    expect(decoderLora + tower).toBeGreaterThan(base);

    const cache = scratch();
    await ranHere(visionStudy({ stages: VISION_STAGES.slice(0, 1) }), {}, cache);
    expect(costsOf(await planOf(visionStudy(), cache))).toEqual([0, decoderLora, fullLora]);
  });
});

describe('the forecast', () => {
  const rate = (perWeight: number) => ({ perLayer: 0, perWeight });
  const SPEED = { start: 0, load: rate(1e-5), token: rate(1e-7), pass: rate(0), answersAtOnce: 16 };

  async function forecasting(cache = scratch(), detail = '2 threads') {
    const platform = await nodePlatform({ cache });
    const measured = [];
    const forecaster = new Forecaster(platform, {
      device: async () => ({ kind: 'wasm', detail, runtime: 'test' }),
      measureSpeed: async (_, precision) => (measured.push(precision), SPEED),
      countTokens: async (...order) => ({ ...(await countTokens(...order)), openingSeconds: 0 }),
    });
    const seconds = async (study: object) => forecaster.secondsFor(await planRun(checked(study), platform));
    return { platform, forecaster, measured, seconds };
  }

  test('a device is measured once for each precision', async () => {
    const cache = scratch();
    const [first, again, other] = [await forecasting(cache), await forecasting(cache), await forecasting(cache, '8')];
    await Promise.all([first.seconds(tinyStudy()), first.seconds(tinyStudy({ limit: 2 }))]);
    for (const { seconds } of [again, other]) await seconds(tinyStudy({ precision: 'q8', roundingControl: true }));
    expect([first, again, other].map(({ measured }) => measured)).toEqual([['f32'], ['q8'], ['q8', 'f32']]);
  });

  test('only missing work counts, and a repeated checkpoint has none', async () => {
    const cache = scratch();
    const { seconds } = await forecasting(cache);
    const { stages } = tinyStudy();
    const [whole, first] = [await seconds(tinyStudy()), await seconds(tinyStudy({ stages: [stages[0]] }))];
    expect(await seconds(tinyStudy({ stages: [stages[0], { ...stages[0], name: 'twin' }] }))).toBeCloseTo(first);
    await ranHere(tinyStudy({ stages: [stages[0]] }), {}, cache);
    expect(await seconds(tinyStudy())).toBeCloseTo(whole - first);
    await ranHere(tinyStudy(), {}, cache);
    expect(await seconds(tinyStudy())).toBe(0);
  });

  test('a run starts from the forecast, and corrects the next one', async () => {
    const { platform, forecaster, seconds } = await forecasting();
    const plan = await planRun(checked(tinyStudy()), platform);
    const [foretold, profile] = [await seconds(tinyStudy()), await forecaster.profile(plan)];
    const [stop, told] = [new AbortController(), []];
    const onUpdate = ({ progress }) => (told.push(progress.secondsLeft), stop.abort());
    const unlearning = { profile: async () => profile, async learn() {} };
    await evaluate(plan.study, platform, { signal: stop.signal, onUpdate, forecaster: unlearning });
    expect(told[0]).toBeCloseTo(foretold);

    const costs = new Costs(plan);
    const slower = { [costs.paceKey(0, 0)]: 2, [costs.paceKey(0, 2)]: 1 };
    await forecaster.learn(plan, profile, slower);
    const once = await seconds(tinyStudy());
    await forecaster.learn(plan, await forecaster.profile(plan), slower);
    expect(once).toBeGreaterThan(foretold);
    expect((await seconds(tinyStudy())) - foretold).toBeCloseTo(3 * (once - foretold), 1);
  });

  test('a run whose tokens were only guessed corrects nothing', async () => {
    async function correctionsAfter(change) {
      const { platform, forecaster } = await forecasting();
      const plan = await planRun(checked(tinyStudy()), platform);
      const profile = { ...(await forecaster.profile(plan)), ...change };
      vi.spyOn(forecaster, 'profile').mockResolvedValueOnce(profile);
      await evaluate(plan.study, platform, { forecaster });
      return (await forecaster.profile(plan)).paces;
    }
    expect(await correctionsAfter({})).not.toEqual({});
    expect(await correctionsAfter({ tokenizers: [] })).toEqual({});
  });

  test("a new benchmark takes the pace of the model's others, and one night's sleep spoils little", () => {
    const paces = corrected({}, { [paceKey('score', 'small', 'arc')]: 1000, [paceKey('load', 'small')]: 0.5 });
    const keys = ['small', 'large'].flatMap((model) => [paceKey('score', model, 'mmlu'), paceKey('load', model)]);
    expect(keys.map((key) => paceFor(paces, key))).toEqual([3, 0.5, 1, 1]);
    expect(corrected(paces, { [keys[0]]: 2 })[keys[0]]).toBe(6);
  });

  test.each(['native', 'wasm'])('%s can be measured', async (device) => {
    const { load, token, pass } = await newProfiler(nodeRuntime).measureSpeed(device, 'q8');
    for (const { perWeight } of [load, token, pass]) expect(perWeight).toBeGreaterThan(0);
    expect(Number.isFinite(sum([load, token, pass].flatMap(Object.values)))).toBe(true);
  });
});

describe('the time left', () => {
  const costs = { ofStart: 0, ofLoad: () => 50, ofDistance: () => 0, paceKey: (_, work) => String(work) };
  const LEFT = [
    [1000, 1000],
    [1000, 1000],
    [0, 0],
  ];

  test("unmeasured, it uses each task's own pace, and counts the loads to come", () => {
    const estimator = new Estimator({ ...costs, isMeasured: false }, LEFT);
    estimator.recordLoad(0, 500);
    estimator.recordWork(0, 0, 0, 0);
    expect(estimator.secondsLeft).toBeNull();
    estimator.recordWork(0, 0, 1000, 1000);
    estimator.recordWork(0, 1, 500, 2000);
    expect(estimator.secondsLeft / (2000 + 500 + 1000 + 4000)).toBeCloseTo(1, 2);
    expect(estimator.share).toBe(1500 / 4000);
  });

  test('measured, it is known at once, and a slow first step counts as loading', () => {
    const estimator = new Estimator({ ...costs, isMeasured: true }, LEFT);
    expect(estimator.secondsLeft).toBe(4100);
    estimator.recordLoad(0, 50);
    estimator.recordWork(0, 0, 10, 36);
    expect(estimator.secondsLeft).toBeCloseTo(3990 + 75);
    expect(estimator.corrections).toEqual({ load: 1.5 });
  });
});

describe('lengths of time', () => {
  test.each(
    Object.entries({
      120: ['2m', '2 min', ' Two  Minutes ', '120s', '2 mins.'],
      90: ['90s', '1.5m', '1,5 min', '1m30', '1 minute and 30 seconds', 'a minute and a half', 'ninety seconds'],
      1800: ['half an hour', '.5h', 'thirty minutes'],
      900: ['a quarter of an hour'],
      2700: ['forty-five minutes'],
      3600: ['an hour', '1 hr'],
      9000: ['2h30', '2 hours, 30 minutes', 'two and a half hours', 'two hours and a half', '2h and a half'],
    }).flatMap(([seconds, texts]) => texts.map((text) => [text, Number(seconds)])),
  )('"%s" is %d seconds', (text, seconds) => expect(parseDuration(text)).toBe(seconds));

  test.each([
    ['2', 'Write "2m" for minutes'],
    ['0s', 'no time at all'],
    ...['', 'soon', '-2m', '2 days', '30s 2m', '5s30', '2ms', '1,000s', '2 3m'].map((text) => [text, 'not a length']),
  ])('"%s" is refused', (text, message) => expect(() => parseDuration(text)).toThrow(message));

  test('an exact length reads back as itself, and a rough one as nearly so', () => {
    fc.assert(
      fc.property(fc.integer({ min: 15, max: 1e6 }), (seconds) => {
        expect(parseDuration(exactDuration(seconds))).toBe(seconds);
        const rough = parseDuration(roughDuration(seconds).replace('about', '').replace('½', '.5'));
        expect(Math.abs(rough / seconds - 1)).toBeLessThan(0.15);
      }),
      { ...SEED, numRuns: 1000 },
    );
  });
});

describe('a budget', () => {
  /** An item takes a second, and loading ten. */
  async function fit(rows: number[], budget: number, own: number[] = []) {
    const study = { limit: 7, tasks: rows.map((_, task) => ({ name: `t${task}`, limit: own[task] })) };
    const itemsOf = ({ limit, tasks }) =>
      sum(rows.map((all, task) => Math.min(all, tasks[task].limit ?? limit ?? all)));
    const planned = [];
    const plan = async (study) => (
      planned.push(study.limit),
      { study, tasks: rows.map((rows) => ({ provenance: { data: { rows } } })) }
    );
    const found = await fitBudget(study, budget, plan, async ({ study }) => 10 + itemsOf(study));
    return { ...found, planned, secondsAt: (limit) => 10 + itemsOf({ ...found.study, limit }) };
  }

  test('the limit fits, one a quarter larger does not, and nothing far larger is planned', () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.integer({ min: 1, max: 20_000 }), { minLength: 1, maxLength: 4 }),
        fc.integer({ min: 1, max: 30_000 }),
        async (rows, budget) => {
          const { fits, study, seconds, planned, secondsAt } = await fit(rows, budget);
          expect(seconds).toBe(secondsAt(study.limit));
          expect(fits === 'none').toBe(secondsAt(SMALLEST_LIMIT) > budget);
          expect(fits === 'all').toBe(secondsAt(undefined) <= budget);
          if (fits !== 'some') return;
          expect(seconds).toBeLessThanOrEqual(budget);
          expect(secondsAt(Math.ceil(study.limit * 1.25))).toBeGreaterThan(budget);
          expect(Math.max(...planned)).toBeLessThanOrEqual(4 * study.limit);
        },
      ),
      { ...SEED, numRuns: 300 },
    ));

  test("a task's own limit stays only where it is the lower", async () => {
    const some = await fit([1000, 1000, 1000], 120, [10, 500]);
    expect(some.study).toEqual({ limit: 50, tasks: [{ name: 't0', limit: 10 }, { name: 't1' }, { name: 't2' }] });
    expect(describeFit(some)).toBe('A limit of 50 items a task fits in 2 minutes. It replaces the higher one of "t1".');
    expect(describeFit(await fit([1000, 20], 120, [40]))).toBe(
      "All items fit in 2 minutes, up to the tasks' own limits.",
    );
    expect(describeFit(await fit([1000], 12))).toMatch(/^Even the smallest sample.*12 seconds: it takes 15 seconds/);
  });
});
