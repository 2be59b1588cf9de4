import { expect, test } from 'vitest';
import { pickOf } from '../../src/result/items/picks';
import { lostWords } from '../../src/result/items/words';
import { itemScores } from '../../src/result/scores';
import { recorded } from '../support/lessons';

test('the pick is the choice that the score rests on, which need not be the likeliest', () => {
  const result = recorded('languages');
  const task = result.study.tasks.findIndex(({ name }) => name === 'quiz-en');
  const picks = itemScores(result)[0][task].map((scored, item) => ({
    ...scored,
    ...pickOf(result, task, item, scored),
  }));
  expect(picks.map(({ choice }, item) => choice === result.tasks[task].items[item].target.gold)).toEqual(
    picks.map(({ score }) => score === 100),
  );
  expect(picks.every(({ figures, choice }) => figures[choice] === Math.max(...figures))).toBe(true);
  expect(picks.some(({ logLikelihoods, choice }) => logLikelihoods[choice] < Math.max(...logLikelihoods))).toBe(true);
});

test('a logged score that the figures do not explain has no pick', () => {
  const target = { kind: 'logged', choices: ['no', 'certainly'], gold: 1 };
  const pick = (scorer: string, score: number) =>
    pickOf({ tasks: [{ items: [{ target }] }], provenance: { tasks: [{ scorer }] } }, 0, 0, {
      score,
      logLikelihoods: [-4, -9],
    }).choice;
  expect([pick('acc_norm', 100), pick('acc', 0), pick('acc', 100)]).toEqual([1, 0, undefined]);
});

test('lost words are whole, averaged over their occurrences, and never the first', () => {
  // The tokens are: Good|bye| sun|shine|,| cat| cat| dog
  const [text, offsets] = ['Goodbye sunshine, cat cat dog', [0, 4, 7, 11, 16, 17, 21, 25]];
  const stage = (logProbs: number[]) => [[[{ kind: 'likelihood', texts: [{ offsets, logProbs }] }]]];
  const result = {
    tasks: [{ items: [{ requests: [{ kind: 'document', text }] }] }],
    responses: [stage(Array(8).fill(-1)), stage([-9, -9, -2, -3, -9, -2, -4, 0])],
  };
  expect(lostWords(result, { task: 0, from: 0, to: 1 })).toEqual([
    { text: 'sunshine', times: 1, lossRise: 3 },
    { text: 'cat', times: 2, lossRise: 2 },
  ]);
});
