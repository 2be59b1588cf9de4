import { expect, test } from 'vitest';
import { summariseCell } from '../../src/metrics/cell';
import { tradeOffPaths } from '../../src/report/figures/trade-off';
import { restOfPaperTable, withQuickCheck } from '../../src/tasks/presets';
import { addStage, emptyStudy } from '../../src/study/edit';
import { reportOfCells } from '../support/results/verdicts';

/** Each document is [tokens, nats a token], and has ten bytes. */
const text = (...documents: number[][]) =>
  summariseCell(
    documents.map(([tokens, nats]) => ({ score: Math.exp(nats), logLikelihoods: [-tokens * nats], tokens, bytes: 10 })),
  );
const quiz = (estimate: number, accuracy: number, total: number) => ({ done: total, total, estimate, accuracy });
const task = (benchmark: string, language: string) => ({ name: `${benchmark}-${language}`, benchmark, language });

function report(tasks, cells, stages = cells.map((_, stage) => ({ name: `s${stage}` }))) {
  const study = {
    transfer: { source: 'en', target: 'bg' },
    peak: 'all-earlier',
    tasks,
    stages: stages.map((stage) => ({ ...stage, learned: [] })),
  };
  return reportOfCells(study, cells);
}

const TEXTS = [task('perplexity', 'en'), task('perplexity', 'bg')];

test('forgetting is the rise in source perplexity, even where source benchmarks gain', () => {
  const tasks = [...TEXTS, task('mmlu', 'en'), task('xnli', 'en'), task('exams', 'bg')];
  const { transfer, warnings } = report(tasks, [
    [text([4, Math.log(20)]), text([4, Math.log(10)]), quiz(30, 20, 1000), quiz(50, 50, 10), quiz(25, 25, 10)],
    [text([4, Math.log(23)]), text([4, Math.log(8)]), quiz(40, 20, 1000), quiz(60, 60, 10), quiz(35, 30, 10)],
  ]);
  expect(transfer[0]).toMatchObject({ forgetting: null, learning: null, normalizedAccuracy: 0.325 });
  expect(transfer[1]).toMatchObject({
    forgetting: expect.closeTo(15, 9),
    learning: expect.closeTo(20, 9),
    accuracyGain: expect.closeTo(0.1, 9),
    languages: { en: { normalizedAccuracy: 0.5, plainAccuracy: 0.4 } },
  });
  expect(warnings).toEqual([]);
});

test("a language's texts pool over tokens across tasks, and average over documents", () => {
  const [{ languages }] = report([TEXTS[0], TEXTS[0]], [[text([2, 1], [2, 1]), text([1, 6])]]).transfer;
  expect(languages.en.perplexity).toMatchObject({ pooled: expect.closeTo(7.389, 3), mean: expect.closeTo(136.288, 3) });
});

test('a stage with a larger vocabulary is compared in bits per byte', () => {
  // Half the tokens at 1.5 times the loss: perplexity rises, but the text is a quarter cheaper.
  const { transfer } = report(TEXTS, [
    [text([4, 2]), text([8, 2])],
    [text([4, 2]), text([4, 3])],
  ]);
  expect(transfer[1]).toMatchObject({ forgetting: 0, learning: expect.closeTo(25, 9) });
});

test('without source text there is no verdict on forgetting, and a warning', () => {
  const { transfer, warnings } = report(
    [task('mmlu', 'en'), TEXTS[1]],
    [
      [quiz(60, 60, 5), text([4, 2])],
      [quiz(20, 20, 5), text([4, 1])],
    ],
  );
  expect(transfer[1].forgetting).toBeNull();
  expect(warnings).toEqual([expect.stringContaining('Forgetting is read from held-out English text')]);
});

test('a sweep is one path from part to part, in the order of its weights', () => {
  const mix = (weight: number) => ({
    name: `mix-${weight}`,
    after: 'base',
    merge: { method: 'linear', of: ['base', 'tuned'], weight },
  });
  const stages = [{ name: 'base' }, { name: 'tuned' }, mix(0.5), mix(0.25)];
  const paths = tradeOffPaths(
    report(
      TEXTS,
      stages.map((_, stage) => [text([4, 2 + stage]), text([4, 9 - stage])]),
      stages,
    ),
  );
  expect(paths.map(({ points }) => points.map(({ name }) => name))).toEqual([
    ['base', 'tuned'],
    ['base', 'mix-0.25', 'mix-0.5', 'tuned'],
  ]);
});

test("the quick check is perplexity in both languages and then one benchmark in each; the paper's table is the rest", () => {
  const staged = ['base', 'tuned'].reduce((study, name) => addStage(study, { name, model: 'a/b' }), emptyStudy());
  const quick = withQuickCheck(staged, { source: 'en', target: 'de' }, false);
  expect(quick.tasks.map(({ name, limit }) => `${name} ${limit ?? quick.limit}`)).toEqual([
    'text-en 40',
    'text-de 40',
    'arc-challenge-en 100',
    'arc-challenge-de 100',
  ]);
  expect(quick.stages.map(({ learned }) => learned)).toEqual([
    ['text-en', 'arc-challenge-en'],
    ['text-de', 'arc-challenge-de'],
  ]);
  const bulgarian = withQuickCheck(quick, { source: 'en', target: 'bg' }, false);
  expect(
    [...bulgarian.tasks.slice(2), ...restOfPaperTable(bulgarian)].filter(({ language }) => language === 'bg'),
  ).toHaveLength(11);
});

test("another language replaces the quick check, and leaves the user's own tasks and their marks", () => {
  const own = { name: 'mine', benchmark: 'mmlu', shots: 1 };
  const study = {
    ...emptyStudy(),
    stages: [
      { name: 'a', learned: [] },
      { name: 'b', learned: ['mine'] },
    ],
    tasks: [own],
  };
  const changed = withQuickCheck(
    withQuickCheck(study, { source: 'en', target: 'de' }, false),
    { source: 'en', target: 'bg' },
    true,
  );
  expect(changed.tasks.map(({ name }) => name)).toEqual(['text-en', 'text-bg', 'mine']);
  expect(changed.stages[1].learned).toEqual(['mine', 'text-bg']);
  expect(restOfPaperTable(changed).map(({ name }) => name)).not.toContain('mmlu-en');
});

test("a public task with no language is English; a user's file with none, and a missing base, are called out", () => {
  const tasks = [
    ...TEXTS,
    { name: 'mmlu', benchmark: 'mmlu' },
    { name: 'quiz', benchmark: 'multiple_choice', data: './q.csv' },
  ];
  const cells = [[text([4, 2]), text([4, 2]), quiz(40, 40, 5), quiz(90, 90, 5)]];
  const { transfer, warnings } = report(tasks, cells, [{ name: 'first', model: './out/checkpoint-500/' }]);
  expect(transfer[0].languages.en.normalizedAccuracy).toBe(0.4);
  expect(warnings).toEqual([
    expect.stringContaining('with --base, or in the page with “Add as the base”'),
    expect.stringContaining('"quiz" has no language'),
  ]);
});
