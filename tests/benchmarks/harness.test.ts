/** Every source is read from a local Hub that has only the ids, configs, splits and columns of the harness's task files. */
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { BENCHMARKS, TRANSFER_BENCHMARKS } from '../../src/benchmarks/benchmarks';
import { PythonRandom } from '../../src/tasks/python-random';
import { scoreText } from '../../src/scoring/scores';
import { FIXTURES } from '../support/paths';
import { readJson } from '../support/studies';
import { prepared, sourcesAt } from '../support/tasks';
import { mockHub } from '../support/web';

const { shots, templates, outputs, draws, tasks } = readJson(join(FIXTURES, 'expected/benchmarks.json'));

let hub, sources;
beforeAll(async () => {
  hub = await mockHub(join(FIXTURES, 'models'));
  sources = sourcesAt(hub.url);
});
afterAll(() => hub.close());

const asLogged = ({ requests, target }) => ({
  requests: Object.fromEntries(requests.map(({ context, continuations, stops }) => [context, continuations ?? stops])),
  gold: target.gold,
});

test('every source of every benchmark in the paper is among the cases', () => {
  const offered = TRANSFER_BENCHMARKS.flatMap((name) =>
    Object.keys(BENCHMARKS[name].sources).map((language) => `${name} ${language}`),
  );
  expect(tasks.map(({ benchmark, language }) => `${benchmark} ${language}`)).toEqual(expect.arrayContaining(offered));
});

describe.each(tasks)('$benchmark in $language', ({ benchmark, language, items: expected, metrics, right }) => {
  const itemsOf = async (way: string, study: object = {}) => {
    const shotOrder = way === 'harness' ? way : 'first';
    return (await prepared({ benchmark, language, shots }, { shotOrder, ...study }, sources, templates[way])).items;
  };

  test.each(Object.keys(expected))("has the harness's requests: %s", async (way) => {
    expect((await itemsOf(way)).map(asLogged)).toEqual(expected[way]);
    for (const item of await itemsOf(way, { limit: 2, seed: 1 }))
      expect(asLogged(item)).toEqual(expected[way][item.id]);
  });

  test("is scored by the harness's metric", async () => {
    const items = await itemsOf('first');
    const { kind, metric = 'acc_norm' } = items[0].target;
    expect(kind === 'text' ? 'exact_match' : metric).toBe(metrics.at(-1));
    expect(BENCHMARKS[benchmark].isGenerated).toBe(kind === 'text');
    if (right)
      expect(items.map(({ target }) => outputs.filter((text) => scoreText(target, text).score))).toEqual(right);
  });
});

test.each(draws)('$count of $size rows are drawn as Python draws them', ({ size, count, first, last }) => {
  const random = new PythonRandom(1234);
  const samples = Array.from({ length: 500 }, () => random.sample(size, count));
  expect([samples[0], samples.at(-1)]).toEqual([first, last]);
});

test("shots default to the paper's, and a departure is recorded", async () => {
  const defaults = (language: string) =>
    Object.fromEntries(
      TRANSFER_BENCHMARKS.map((name) => [name, BENCHMARKS[name].defaultShots(language)]).filter(([, shots]) => shots),
    );
  for (const language of ['en', 'bg']) expect(defaults(language)).toEqual({ mmlu: 5, triviaqa: 5, exams: 5, gsm8k: 8 });
  expect(Object.values(defaults('de'))).toEqual(Array(11).fill(5));
  expect((await prepared({ benchmark: 'gsm8k', shots: 1 }, {}, sources)).provenance).toMatchObject({
    shots: 1,
    defaultShots: 8,
  });
});

test('in a chat, items still share their shots, and a lost header is reported', async () => {
  const inChat = (name: string) => prepared({ benchmark: 'mmlu' }, {}, sources, templates[name]);
  expect((await inChat('chat')).preambles).toHaveLength(2);
  expect((await inChat('chat')).provenance.notices).toBeUndefined();
  expect((await inChat('chat without system')).provenance.notices).toEqual([
    expect.stringContaining('without its header'),
  ]);
});

test.each(['{% if %}', '{{ raise_exception("No.") }}'])('the broken chat template %s is named', async (source) => {
  await expect(prepared({ benchmark: 'mmlu' }, {}, sources, { source, specialTokens: {} })).rejects.toThrow(
    'Task "t": the chat template fails',
  );
});
