import { expect, test } from 'vitest';
import { measuresOf, standingOf } from '../../src/repair/measures';

/** Each task has one item, with the log-probabilities of its tokens at the base, the fine-tune and the candidate. */
function standing(tasks: Record<string, { benchmark: string; logProbs: number[][] }>, learned: string[]) {
  const entries = Object.entries(tasks).map(([name, own]) => ({ name, ...own }));
  const result = {
    study: { tasks: entries },
    tasks: entries.map(() => ({ items: [{ id: '0', requests: [], target: { kind: 'reply', answers: [''] } }] })),
    responses: [0, 1, 2].map((stage) =>
      entries.map(({ logProbs }) => [[{ kind: 'likelihood', texts: [{ logProbs: logProbs[stage] }] }]]),
    ),
  };
  const measures = (isLearned) =>
    entries
      .filter(({ name }) => learned.includes(name) === isLearned)
      .map((task) => ({ name: task.name, tasks: [task] }));
  return standingOf(result, { learned: measures(true), forgotten: measures(false) }, true);
}

const loss = (...byStage: number[]) => ({ benchmark: 'assistant_loss', logProbs: byStage.map((own) => [-own]) });

test('a fine-tune that finds the base’s replies likelier than the base does has drifted all the same', () => {
  // prettier-ignore
  const drift = { benchmark: 'drift', logProbs: [[-3, -1], [-0.5, -2], [-1, -1.25]] };
  expect(standing({ task: loss(5, 1, 2), drift }, ['task'])).toMatchObject({ kept: 0.75, undone: 0.75 });
});

test('one measure that passes the base makes up for no other', () => {
  const own = standing({ task: loss(5, 1, 0.5), small: loss(2, 3, 1), large: loss(2, 6, 6) }, ['task']);
  expect([own.forgotten.map(({ share }) => share), own.undone, own.kept]).toEqual([[2, 0], 0.5, 1]);
});

test('a DPO run that has changed no choice has learned its margin', () => {
  const task = { name: 'pairs', benchmark: 'preference' };
  const items = [0, 1, 2, 3].map((id) => ({
    id,
    requests: [id],
    target: { kind: 'choice', choices: ['a', 'b'], gold: 0 },
  }));
  const withMargin = (margin) => [
    items.map(({ id }) => [
      { kind: 'likelihood', texts: [{ logProbs: [-1] }, { logProbs: [-1 - margin * (1 + id / 10)] }] },
    ]),
  ];
  const study = { tasks: [task], stages: [{ learned: [] }, { learned: ['pairs'] }] };
  const result = { study, tasks: [{ items }], responses: [1, 9, 7].map(withMargin) };
  const report = { study, tokensDiffer: [], evidence: { findings: [{ task: 0, from: 0, to: 1, difference: 0 }] } };
  expect(standingOf(result, measuresOf(result, report)).kept).toBeCloseTo(0.75, 6);
});
