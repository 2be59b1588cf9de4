import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BENCHMARK_NAMES } from '../../src/benchmarks/benchmarks';
import { InputError } from '../../src/common/errors';
import { checkStudy, parseStudy } from '../../src/study/parse';

const task = { name: 'quiz', benchmark: 'multiple_choice', data: './quiz.csv' };
const base = { name: 'base', model: 'a/b', learned: ['quiz'] };
const tuned = { name: 'tuned', model: './tuned' };
const clean = { format: 'ebbline-study/1', stages: [base, tuned], tasks: [task] };
const check = (change: object) => checkStudy({ ...clean, ...change }, 's.json', BENCHMARK_NAMES);
const merging = (merge: object) => ({ stages: [base, tuned, { name: 'm', merge }] });

test('defaults are filled in', () => {
  expect(check({})).toEqual({
    ...clean,
    precision: 'q8',
    seed: 0,
    peak: 'all-earlier',
    stages: [base, { ...tuned, learned: [] }],
  });
});

test('a study as people type it reads as the clean one', () => {
  const typed = `\uFEFF// mine\r\n{ Precision: 'Q8', limit: null, "Stages": [${JSON.stringify(base)}, {name: " tuned ", Model: "./tuned"},],
    tasks: [{ name: "quiz", benchmark: "Multiple-Choice", data: "./quiz.csv" }] }`;
  expect(parseStudy(typed, 's.json', BENCHMARK_NAMES)).toEqual(check({}));
});

test.each([
  [{ precison: 'q8' }, 's.json: unknown field "precison". Did you mean "precision"?'],
  [{ stages: [{ name: 'x', modle: 'a/b' }] }, 's.json, stage "x": unknown field "modle". Did you mean "model"?'],
  [{ stages: [{ model: 'a/b' }] }, 's.json, stage 1: the field "name" is missing.'],
  [{ stages: ['a/b'] }, 's.json, stage 1: this must be an object with a name and a model.'],
  [{ stages: [base, { name: 'x' }] }, 'stage "x": it has no weights'],
  [{ stages: [{ name: 'x', adapters: ['./a'] }] }, 'the first stage needs a "model"'],
  [
    merging({ method: 'linear', of: ['base', 'tuned'], wieght: 1 }),
    'stage "m", in "merge": unknown field "wieght". Did you mean "weight"?',
  ],
  [merging({ method: 'ties', of: ['base', 'tuned'] }), '"method" must be one of linear, slerp, model_stock'],
  [merging({ method: 'linear', of: ['base', 'tuned'], weight: 50 }), '"weight" must be a number from 0 to 1, not 50'],
  [merging({ method: 'slerp', of: ['base', 'm'] }), 'the merge is of "m", which is no earlier stage'],
  [merging({ method: 'slerp', of: ['base'] }), 'a slerp merge is of two stages'],
  [merging({ method: 'model_stock', of: ['base', 'tuned'], weight: 0.5 }), 'Model Stock finds its own weight'],
  [{ transfer: { source: 'de', target: 'German' } }, 'has de as both source and target'],
  [{ transfer: { source: 'en' } }, 'in "transfer": the field "target" is missing'],
  [{ stages: [] }, '"stages" must be a list of at least one stage, not [].'],
  [{ precision: 'fp16' }, '"precision" must be one of f32, q8, q4, not "fp16".'],
  [{ limit: 0.5 }, '"limit" must be a whole number from 1 up, not 0.5.'],
  [{ format: 'ebbline-study/2' }, '"format" must be one of ebbline-study/1'],
  [{ stages: [base, base] }, 'two stages are named "base"'],
  [{ tasks: [task, task] }, 'two tasks are named "quiz"'],
  [
    { stages: [base, { ...tuned, after: 'bsae' }] },
    'stage "tuned": "after" names the unknown stage "bsae". Did you mean "base"?',
  ],
  [{ stages: [base, { ...tuned, after: 'tuned' }] }, 'not listed before it'],
  [{ stages: [{ ...base, after: 'tuned' }, tuned] }, 'the first stage comes after no other'],
  [{ stages: [{ ...base, learned: ['quizz'] }] }, '"learned" names the unknown task "quizz". Did you mean "quiz"?'],
  [
    { tasks: [{ ...task, benchmark: 'arc_esy' }] },
    'task "quiz": unknown benchmark "arc_esy". Did you mean "arc_easy"?',
  ],
  [{ tasks: [{ ...task, benchmark: 'constructor' }] }, 'unknown benchmark "constructor"'],
  [{ tasks: [{ ...task, window: 64 }] }, 'only a perplexity task has a "window"'],
  [{ tasks: [{ ...task, benchmark: 'perplexity', shots: 2 }] }, 'a perplexity task takes no shots'],
  [{ stages: [{ ...base, outputs: {} }] }, 'it has both "outputs" and weights'],
])('%j is refused', (change, message) => {
  expect(() => check(change)).toThrow(message);
});

test('a syntax error names its line', () => {
  expect(() => parseStudy('{\n "a": 1\n "b": 2 }', 's.json', [])).toThrow(/^s\.json, line 3, column 2: /);
});

test('any JSON in any field gives a study or an input error', () => {
  const places = [(v) => v, (v) => ({ ...clean, stages: v }), (v) => ({ ...clean, tasks: [{ ...task, shots: v }, v] })];
  fc.assert(
    fc.property(fc.jsonValue(), fc.constantFrom(...places), (value, place) => {
      expect(() => checkStudy(place(value), 's.json', BENCHMARK_NAMES)).toThrow(InputError);
    }),
  );
});
