import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { BENCHMARK_NAMES } from '../../src/benchmarks/benchmarks';
import { nodePlatform } from '../../src/cli/node-platform';
import { diskFiles } from '../../src/data/disk-node';
import { loneAdapterIn } from '../../src/models/adapters/adapter';
import { planRun, summarisePlan } from '../../src/run/plan';
import { checkResult } from '../../src/result/result';
import { evaluate } from '../../src/run/evaluate';
import { reportOf } from '../../src/report/report-of';
import { itemScores } from '../../src/result/scores';
import { checkStudy } from '../../src/study/parse';
import { copyModel, copyOf, editWeights, modelPath } from '../support/models/checkpoints';
import { assertParity } from '../support/parity';
import { FIXTURES, scratch } from '../support/paths';
import { ranHere } from '../support/results/results';
import { readJson, write } from '../support/studies';
import { mockHub } from '../support/web';

const ROOT = join(FIXTURES, 'adapters');
const [whole, expected] = ['study.json', 'expected.json'].map((name) => readJson(join(ROOT, name)));
const [base] = whole.stages;
const WEIGHTS = 'adapter_model.safetensors';
const FLOAT_NOISE = { choice: 0, token: 2e-5 };

/** The fixture's stages of these names, with those that they build on. */
function stagesFor(...names: string[]) {
  const wanted = new Set(['base', ...names]);
  for (const { name, after, merge } of whole.stages.toReversed()) {
    if (wanted.has(name)) for (const other of [after, ...(merge?.of ?? [])]) wanted.add(other);
  }
  return whole.stages.filter(({ name }) => wanted.has(name));
}

const studyOf = (stages: object[], change) => checkStudy({ ...whole, stages, ...change }, 'study', BENCHMARK_NAMES);
const onWasm = (cache: string) => nodePlatform({ folder: ROOT, cache, device: 'wasm' });

async function plan(stages: object[], change = {}, cache = scratch(), folders?) {
  return planRun(studyOf(stages, change), { ...(await onWasm(cache)), folders });
}

async function run(stages: object[], change = {}, cache = scratch(), stopsAt?: string) {
  const [stop, activities] = [new AbortController(), new Set()];
  const onUpdate = ({ progress }) => activities.add(progress.activity.kind).has(stopsAt) && stop.abort();
  const evaluated = await evaluate(studyOf(stages, change), await onWasm(cache), { signal: stop.signal, onUpdate });
  const result = checkResult(JSON.parse(JSON.stringify(evaluated)), 'result');
  return { result, stages: result.provenance.stages, warnings: reportOf(result).warnings, activities: [...activities] };
}

function copyAdapter(name: string, config = {}, folder = join(scratch(), name)) {
  cpSync(join(ROOT, name), folder, { recursive: true });
  write('adapter_config.json', { ...readJson(join(folder, 'adapter_config.json')), ...config }, folder);
  return folder;
}

const on = (adapter: string, model = base.model) => ({ name: 'tuned', model, adapters: [adapter] });
const mix = (name: string, weight: number, of = ['lora', 'dora'], method = 'linear') => ({
  name,
  merge: { method, of, weight },
});
const failure = (stages: object[], change = {}) => plan(stages, change).catch((error) => error);

afterEach(() => vi.unstubAllEnvs());

describe('on WASM', () => {
  const cache = scratch();

  test.each(whole.stages.slice(1).map(({ name }) => name))(
    '%s scores as PEFT, mlx-lm or the formula does',
    async (name) => {
      const { result, stages } = await run(stagesFor(name), {}, cache);
      assertParity(itemScores(result).slice(-1), [expected.items[name]], FLOAT_NOISE);
      const wanted = expected.distances[name];
      if (!wanted) return;
      const { total, byLayer } = stages.at(-1).distance;
      expect(total).toBeCloseTo(wanted.total, 4);
      expect(byLayer.find((layer) => layer.name === 'layer 1').distance).toBeCloseTo(wanted.lastLayer, 4);
    },
  );

  test('an adapter given as the model finds its base, and only that is rounded', async () => {
    const { result, stages, warnings } = await run([{ name: 'tuned', model: './lora' }], { precision: 'q8' });
    assertParity(itemScores(result), [expected.loraAtQ8]);
    expect(stages[0].sources.map(({ reference, files }) => [reference, files.map(({ name }) => name)])).toEqual([
      [base.model, ['config.json', 'model.safetensors', 'tokenizer.json', 'tokenizer_config.json']],
      ['./lora', ['adapter_config.json', WEIGHTS]],
    ]);
    expect(warnings).toEqual([]);
  });
});

test.each([
  [{ peft_type: 'IA3' }, '"peft_type": "IA3" is not supported'],
  [{ init_lora_weights: 'pissa_niter_4' }, '"init_lora_weights": "pissa_niter_4" is not supported'],
  [{ init_lora_weights: 'loftq' }, '"loftq" is not supported'],
  [{ layer_replication: [[0, 2]] }, 'the option "layer_replication" is not supported'],
  [{ alora_invocation_tokens: [5] }, 'the option "alora_invocation_tokens"'],
  [{ use_something_new: true }, 'the option "use_something_new"'],
  [{ rank_pattern: { '(?P<x>q)': 2 } }, '"rank_pattern" has the pattern'],
  [{ r: 4 }, 'and not the rank 4'],
  [{ use_dora: true }, "lacks DoRA's magnitudes"],
  [{ lora_alpha: 'two' }, '"lora_alpha" cannot be "two"'],
])('an adapter with %j is refused', async (config, message) => {
  expect((await failure([on(copyAdapter('lora', config))])).message).toContain(message);
});

test.each([
  [(header, [key]) => delete header[key], 'has only one of its two low-rank matrices'],
  [
    (header, [key]) => (header['base_model.model.score.weight'] = header[key]),
    'no place for its tensor base_model.model.score.weight',
  ],
  [(header, keys) => keys.forEach((key) => delete header[key]), 'it holds no tensors'],
])('an adapter with other tensors (%#) is refused', async (edit, message) => {
  const folder = editWeights(copyAdapter('dora'), (header) => edit(header, Object.keys(header)), WEIGHTS);
  expect((await failure([on(folder)])).message).toContain(message);
});

test('an adapter for another base names the tensor and the base that it needs', async () => {
  const { message, remedy } = await failure([on('./lora', modelPath('tied-bf16'))]);
  expect(message).toMatch(/^Stage "tuned": the adapter .\/lora does not fit .*tied-bf16: its update to model.layers.0/);
  expect(message).toContain(`[32, 64], where the base needs [64, 80]. It names ${base.model} as its base`);
  expect(remedy).toEqual({ model: modelPath('tied-bf16') });
});

test.each([
  ['is missing', () => '/nowhere/model', 'there is no folder'],
  [
    'is a 4-bit copy',
    () => copyModel('headless-f32', { quantization_config: { quant_method: 'bitsandbytes' } }),
    'also fits the full-precision model that this was made from. ',
  ],
  ['is a GGUF file that is not there', () => './weights/model.Q4_0.gguf', 'there is no file at'],
  ['is not named', () => '', 'does not name its base'],
])('a base that %s may be replaced, which is recorded', async (_, make, cause) => {
  const model = make();
  const adapter = copyAdapter('lora', { base_model_name_or_path: model });
  const { message, remedy } = await failure([{ name: 'tuned', model: adapter }]);
  expect(message).toContain(cause);
  expect(message).toContain(`"adapters": [${JSON.stringify(adapter)}]`);
  expect(remedy).toMatchObject({ model, adapter });

  const { stages, warnings } = await run([on(adapter)]);
  expect(stages[0].substitutions).toEqual(model ? [{ adapter, recorded: model, used: base.model }] : []);
  expect(warnings).toEqual(
    model ? [expect.stringContaining(`names ${model} as its base was applied to ${base.model}`)] : [],
  );
});

test.each([
  ['/home/ana/models/headless-f32/', false],
  ['headless-f32', false],
  ['someone/headless-f32', true],
])('is the base at %s another? %s', async (recorded, isOther) => {
  const { stages } = await plan([on(copyAdapter('lora', { base_model_name_or_path: recorded }))]);
  expect(stages[0].substitutions).toHaveLength(Number(isOther));
});

test('only a folder that holds an adapter and no model has a recorded base', async () => {
  const baseOf = async (path: string) => loneAdapterIn(await diskFiles(ROOT).folder(path));
  expect(await baseOf('./mlx-lora')).toEqual({ base: base.model });
  expect(await baseOf(copyAdapter('lora', { base_model_name_or_path: ' ' }))).toEqual({});
  expect(await baseOf(copyAdapter('lora', { base_model_name_or_path: 'a/b', revision: 'v2' }))).toEqual({
    base: 'a/b@v2',
  });
  expect(await baseOf(base.model)).toBeUndefined();
  expect(await baseOf(copyAdapter('lora', {}, copyModel('headless-f32')))).toBeUndefined();
});

test.each([
  [
    mix('mix', 0, ['lora', 'resized']),
    'model.embed_tokens.weight has the shape [400, 32] in "lora" and [401, 32] in "resized"',
  ],
  [
    { name: 'mix', merge: { method: 'model_stock', of: ['lora', 'resized'] } },
    'Set "after" to the stage that they were trained from',
  ],
])('the merge %j is refused when it is planned', async (stage, message) => {
  expect((await failure([...stagesFor('lora', 'resized'), stage])).message).toContain(message);
});

test("the fingerprint follows an adapter's config and tensors, their order, and a merge's recipe", async () => {
  const { stages } = await plan([
    ...stagesFor('lora', 'dora', 'stack', 'stack-reversed'),
    { ...on(copyAdapter('lora', { lora_alpha: 6 })), name: 'alpha' },
    { ...on(editWeights(copyAdapter('lora'), (_, data) => (data[0] ^= 1), WEIGHTS)), name: 'bit' },
    mix('a', 0.3),
    mix('b', 0.4),
    mix('c', 0.3, ['dora', 'lora']),
    mix('d', 0.3, undefined, 'slerp'),
    { name: 'same-as-lora', model: './lora' },
  ]);
  const prints = stages.map(({ identity }) => identity.fingerprint);
  expect(new Set(prints).size).toBe(stages.length - 1);
  expect(prints.at(-1)).toBe(prints[1]);
});

test('stages with identical weights are called so, and those that share a base are not', async () => {
  const untrained = editWeights(copyAdapter('rslora-patterns'), (_, data) => data.fill(0), WEIGHTS);
  const { warnings } = await run([
    ...stagesFor('lora', 'dora', 'embedding'),
    { ...on(untrained), name: 'untrained' },
    { name: 'idle', after: 'embedding', adapters: [untrained] },
    mix('none', 0),
    mix('all', 1, undefined, 'slerp'),
  ]);
  const twins = ['"base" and "untrained"', '"lora" and "none"', '"dora" and "all"', '"embedding" and "idle"'];
  expect(warnings).toEqual(twins.map((names) => expect.stringContaining(`Stages ${names} have identical weights`)));
});

test('a distance leaves out added tokens, and is absent between other shapes', async () => {
  const { stages } = await run(stagesFor('saved', 'resized', 'biases'));
  const layers = ['embedding', 'layer 0', 'layer 1', 'norm'];
  expect(stages[0].distance).toEqual({ total: 0, byLayer: layers.map((name) => ({ name, distance: 0 })) });
  expect(stages[1].distance.byLayer.map(({ name }) => name)).toEqual([...layers, 'head']);
  expect(stages[2].distance.tokensLeftOut).toBe(1);
  expect(stages[3].distance).toBeUndefined();
});

test('a whole model beside an adapter is refused until the study says which is meant', async () => {
  const folder = copyAdapter('lora', {}, copyModel('headless-f32'));
  expect((await failure([{ name: 'both', model: folder }])).message).toContain(
    'holds a whole model and an adapter, and nothing says whether the adapter is merged',
  );
  const { result } = await run([on(folder, folder)]);
  assertParity(itemScores(result), [expected.items.lora], FLOAT_NOISE);
});

test("Unsloth's notes in an adapter's config change no score", async () => {
  const notes = { unsloth_training_method: 'qlora', unsloth_load_in_4bit: true, auto_mapping: { unsloth_fixed: true } };
  const { result } = await run([on(copyAdapter('lora', notes))]);
  assertParity(itemScores(result), [expected.items.lora], FLOAT_NOISE);
});

test.each([
  [null, 'which "trainable_token_indices" does not list'],
  [[1, 2], 'has the shape [24, 32], where the base needs [2, 32]'],
  [Array(24).fill(400), 'it trains the token 400'],
])('trained tokens that the config lists as %j are refused', async (trainable_token_indices, message) => {
  expect((await failure([on(copyAdapter('tokens', { trainable_token_indices }))])).message).toContain(message);
});

test("a GPT-NeoX that mlx-lm has fused scores the same under mlx-lm's names", async () => {
  const folder = editWeights(copyOf(join(ROOT, 'neox')), (header) => {
    for (const name of Object.keys(header).filter((name) => name !== '__metadata__')) {
      header[`model.${name.replace('gpt_neox.layers.', 'h.').replace('gpt_neox.', '')}`] = header[name];
      delete header[name];
    }
  });
  const { result } = await run([on('./mlx-neox', folder)]);
  assertParity(itemScores(result), [expected.items['mlx-neox']], FLOAT_NOISE);
});

test('"gpt2" is a Hub id, as a model and as the base that an adapter names', async () => {
  const hub = await mockHub(ROOT);
  // The Hub sends such an id on to the one with an owner.
  hub.faults.intercept = ({ url }, response) =>
    /^(\/api\/models)?\/gpt2\//.test(url) &&
    response.writeHead(307, { location: url.replace('gpt2', 'tiny/gpt2') }).end();
  vi.stubEnv('HF_ENDPOINT', hub.url).stubEnv('HF_HOME', scratch()).stubEnv('HF_HUB_CACHE', '');
  const adapter = copyAdapter('conv1d', { base_model_name_or_path: 'gpt2' });
  const stages = [
    { name: 'base', model: 'gpt2' },
    { name: 'tuned', model: adapter },
  ];
  const tasks = [{ ...whole.tasks[0], data: join(ROOT, whole.tasks[0].data) }];
  const { result } = await ranHere({ ...whole, stages, tasks }).finally(() => hub.close());
  assertParity(itemScores(result).slice(1), [expected.items.conv1d], FLOAT_NOISE);
  expect(result.provenance.stages[1].sources[0]).toMatchObject({ reference: 'gpt2', revision: expect.any(String) });
});

test('measuring can be stopped, and is done once', async () => {
  const [stages, cache] = [stagesFor('lora'), scratch()];
  const stopped = await run(stages, {}, cache, 'distance');
  expect(reportOf(stopped.result).isComplete).toBe(true);
  expect(stopped.stages[1].distance).toBeUndefined();
  const finished = await run(stages, {}, cache);
  expect(finished.activities).toEqual(['distance']);
  expect(await run(stages, {}, cache)).toMatchObject({ activities: [], stages: finished.stages });
});

test('a base on the Hub is listed and fetched once for all stages, and never for a distance', async () => {
  const [hub, home, cache, known] = [await mockHub(join(FIXTURES, 'models')), scratch(), scratch(), new Map()];
  vi.stubEnv('HF_ENDPOINT', hub.url).stubEnv('HF_HOME', home).stubEnv('HF_HUB_CACHE', '');
  const model = 'tiny/headless-f32';
  const stages = [...stagesFor('lora', 'dora').map((stage) => ({ ...stage, model })), mix('mix', 0.5)];

  const { downloads } = summarisePlan(await plan(stages, {}, cache, known));
  expect(downloads).toEqual([
    { model, bytes: readFileSync(join(modelPath('headless-f32'), 'model.safetensors')).length },
  ]);
  expect(hub.requests.filter(({ path }) => path.includes('/revision/'))).toHaveLength(1);
  const asked = hub.requests.length;
  await plan(stages, {}, cache, known);
  expect(hub.requests).toHaveLength(asked);

  await run(stages, {}, cache, 'distance');
  rmSync(home, { recursive: true });
  expect(await run(stages, {}, cache)).toMatchObject({ activities: [] });
  expect(hub.weightDownloads()).toHaveLength(1);

  hub.faults.token = 'secret';
  expect((await failure(stages)).remedy).toMatchObject({ model });
  hub.close();
});

test("an adapter's tokenizer and chat template win, and its base's end tokens stay", async () => {
  const [model, adapter] = [copyModel('headless-f32', { eos_token_id: [3, 4] }), copyAdapter('resized')];
  write('chat_template.jinja', 'base', model);
  write('chat_template.jinja', 'adapter', adapter);
  const { stages } = await plan([on(adapter, model), { ...on('./lora', model), name: 'plain' }]);
  expect(stages.map(({ checkpoint }) => checkpoint.chatTemplate.source)).toEqual(['adapter', 'base']);
  expect(stages[0].checkpoint.blueprint.tokenizer.eosIds).toEqual([3, 4]);
});

test.each([
  [{ chat: true }, 'no stage has a chat template'],
  [
    { tasks: [{ ...whole.tasks[0], window: 97 }] },
    'Stage "base": its context holds 96 tokens, and task "text" has a window of 97',
  ],
])('a study with %j is refused when it is planned', async (change, message) => {
  expect((await failure([base], change)).message).toContain(message);
});
