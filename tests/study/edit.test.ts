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

test('no run of edits leaves a name that refers to nothing', () => {
  const step = fc.tuple(fc.nat(7), fc.nat(), fc.constantFrom('base', 'a1', 'quiz', 'x', ''));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 30 }), (steps) => {
      const task = { name: 'quiz', benchmark: 'perplexity', data: './d' };
      let study = edit.addTask(tree, task);
      for (const [kind, number, name] of steps) {
        const [s, t] = [number % study.stages.length, number % study.tasks.length];
        study = [
          () => edit.addStage(study, name || 'new', 'a/b'),
          () => edit.addTask(study, task),
          () => edit.changeStage(study, s, { name }),
          () => edit.changeTask(study, t, { name }),
          () => edit.setLearned(study, s, study.tasks[t].name, true),
          () => (s > 0 ? edit.moveStageUp(study, s) : study),
          () => (study.stages.length > 1 ? edit.removeStage(study, s) : study),
          () => (study.tasks.length > 1 ? edit.removeTask(study, t) : study),
        ][kind]();
      }
      expect(checkStudy(study, 's', ['perplexity'])).toEqual(study);
    }),
  );
});
