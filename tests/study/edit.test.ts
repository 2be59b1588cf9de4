import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as edit from '../../src/study/edit';
import { checkStudy } from '../../src/study/parse';
import { sequencesOf } from '../../src/study/sequences';

const stage = (name: string, after?: string) => ({ name, model: 'a/b', after, learned: [] });
const tree = {
  ...edit.emptyStudy(),
  stages: [stage('base'), stage('a1'), stage('a2'), stage('b1', 'base'), stage('b2')],
};

test('rival sequences share their base', () => {
  expect(sequencesOf(tree.stages)).toEqual([
    [0, 1, 2],
    [0, 3, 4],
  ]);
});

test('a removed stage hands its followers to its own parent, not to the row above', () => {
  expect(sequencesOf(edit.removeStage(tree, 3).stages)).toEqual([
    [0, 1, 2],
    [0, 3],
  ]);
});

test('a sweep comes after the stage that its parts share, and a finer one adds only the new weights', () => {
  const mix = { method: 'slerp', of: ['a2', 'b2'] };
  const swept = edit.sweepMerge(edit.sweepMerge(tree, mix, 1), mix, 3).stages.slice(5);
  expect(swept.map(({ after, merge }) => [after, merge.weight])).toEqual([
    ['base', 0.5],
    ['base', 0.25],
    ['base', 0.75],
  ]);
});

test('another base goes under every adapter of the old one', () => {
  const stages = [
    { model: 'gated/m' },
    { model: 'gated/m', adapters: ['./a'] },
    { model: './b' },
    { model: 'other/m' },
  ];
  expect(edit.replaceBase({ stages }, 'gated/m', 'open/m', './b').stages).toEqual([
    { model: 'open/m' },
    { model: 'open/m', adapters: ['./a'] },
    { model: 'open/m', adapters: ['./b'] },
    { model: 'other/m' },
  ]);
});

test('a second file of one name keeps its ending', () => {
  expect(edit.unusedFileName('./test.parquet', ['./test.parquet', './test-2.csv'])).toBe('./test-2.parquet');
});

test('a stage that is added after a sweep goes on from the last checkpoint', () => {
  const swept = edit.sweepMerge(tree, { method: 'linear', of: ['base', 'b2'] }, 3);
  expect(edit.addStage(swept, { name: 'b3', model: 'a/b' }).stages.at(-1).after).toBe('b2');
});

const ticks = ({ stages }) => stages.map(({ name, learned }) => [name, ...learned].join(' '));

function studyOf(
  names: string[],
  change = {},
  tasks = [
    { name: 'en', language: 'en' },
    { name: 'de', language: 'de' },
  ],
) {
  const staged = names.reduce((study, name) => edit.addStage(study, stage(name)), { ...edit.emptyStudy(), ...change });
  return tasks.reduce((study, task) => edit.addTask(study, { benchmark: 'arc_easy', ...task }), staged);
}

test.each([
  [{}, ['base en de', 'a', 'b']],
  [{ transfer: { source: 'en', target: 'de' } }, ['base en', 'a de', 'b de']],
  [{ setting: 'untuned' }, ['base', 'a en', 'b de']],
])('with %j, a base that is moved or added to the top is the point of comparison', (change, wanted) => {
  expect(ticks(edit.moveStageUp(edit.moveStageUp(studyOf(['a', 'b', 'base'], change), 2), 1))).toEqual(wanted);
  expect(ticks(edit.addBase(studyOf(['a', 'b'], change), 'a/b'))).toEqual(wanted);
});

test.each([
  [{}, ['a en de', 'b']],
  [{ transfer: { source: 'en', target: 'de' } }, ['a en', 'b de']],
  [{ setting: 'untuned' }, ['a en', 'b de']],
])('with %j, the next stage takes over from a first one that is removed', (change, wanted) => {
  expect(ticks(edit.removeStage(studyOf(['base', 'a', 'b'], change), 0))).toEqual(wanted);
});

test("the user's own ticks stay with their stage when a base passes it", () => {
  const ticked = edit.setLearned(edit.setLearned(studyOf(['a', 'b', 'base']), 0, 'de', false), 1, 'de', true);
  expect(ticks(edit.moveStageUp(edit.moveStageUp(ticked, 2), 1))).toEqual(['base en', 'a', 'b de']);
});

test('no run of edits leaves a name that refers to nothing', () => {
  const step = fc.tuple(fc.nat(8), fc.nat(), fc.constantFrom('base', 'a1', 'quiz', 'x', ''));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 30 }), (steps) => {
      const task = { name: 'quiz', benchmark: 'perplexity', data: './d' };
      let study = edit.addTask(tree, task);
      for (const [kind, number, name] of steps) {
        const [s, t] = [number % study.stages.length, number % study.tasks.length];
        study = [
          () => edit.addStage(study, { name: name || 'new', model: 'a/b' }),
          () => edit.addTask(study, task),
          () =>
            s > 0
              ? edit.sweepMerge(study, { method: 'linear', of: [study.stages[0].name, study.stages[s].name] }, 2)
              : study,
          () => edit.changeStage(study, s, { name }),
          () => edit.changeTask(study, t, { name }),
          () => edit.setLearned(study, s, study.tasks[t].name, true),
          () => (edit.canMoveUp(study, s) ? edit.moveStageUp(study, s) : study),
          () => (study.stages.length > 1 ? edit.removeStage(study, s) : study),
          () => (study.tasks.length > 1 ? edit.removeTask(study, t) : study),
        ][kind]();
      }
      expect(checkStudy(study, 's', ['perplexity'])).toEqual(study);
    }),
  );
});
