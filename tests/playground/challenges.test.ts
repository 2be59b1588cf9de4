import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { bestOrder, outcomesOf, thriftyReplay, withoutOldData } from '../../src/playground/challenges';
import { checkSettings, defaultsFor } from '../../src/playground/settings';

/** Each run is its changes to the default settings, its A_t and its F_t. The noise floor is 10. */
const outcomes = (...runs) =>
  runs.map(([change, average, forgetting, unlearned = []], index) => {
    return { id: index + 1, settings: { ...defaultsFor(), ...change }, average, forgetting, floor: 10, unlearned };
  });

test('only a run whose last stage has an F_t counts', () => {
  const row = (average, forgetting) => ({
    scores: [50, average ?? 50, average ?? 50],
    average,
    forgetting,
    floor: forgetting && 9,
  });
  const stages = [row(null, null), row(90, null), row(60, 50), row(40, 70)];
  const runs = [
    { id: 1, settings: defaultsFor(), stages: stages.slice(0, 3) },
    { id: 2, settings: { ...defaultsFor(), order: ['reading'] }, stages: stages.slice(0, 2) },
    { id: 3, settings: defaultsFor(), stages },
  ];
  expect(outcomesOf(runs)).toEqual([
    { id: 3, settings: defaultsFor(), average: 40, forgetting: 70, floor: 9, unlearned: ['spatial', 'captions'] },
  ]);
});

describe('replay on a budget', () => {
  const thrifty = { method: 'replay', replay: 5 };

  test.each([
    ['the goal', thrifty, 70, 19.9, true],
    ['an F_t of 20', thrifty, 90, 20, false],
    ['low scores', thrifty, 5, 0, false],
    ['a larger share', { ...thrifty, replay: 10 }, 90, 5, false],
    ['two tasks', { ...thrifty, order: ['reading', 'spatial'] }, 90, 5, false],
    ['another method', { ...thrifty, method: 'expansion' }, 90, 0, false],
  ])('%s', (_, change, average, forgetting, isSolved) => {
    expect(thriftyReplay(outcomes([change, average, forgetting])).isSolved).toBe(isSolved);
  });

  test('a base that is good already does not solve it', () => {
    const { isSolved, sentence } = thriftyReplay(outcomes([thrifty, 76, 0, ['reading']]));
    expect([isSolved, sentence]).toEqual([
      false,
      expect.stringContaining('It gains too little over the base on reading.'),
    ]);
  });

  test('it says what a try lacks, and a later failure undoes no success', () => {
    expect(thriftyReplay(outcomes([thrifty, 60, 30])).sentence).toContain('forgets too much and scores too low');
    const { isSolved, sentence } = thriftyReplay(outcomes([thrifty, 80, 10], [thrifty, 60, 30]));
    expect([isSolved, sentence]).toEqual([true, 'Run 1 ended with an F_t of 10.0 and an A_t of 80.0.']);
  });

  test('its own set-up counts', () => {
    expect(thriftyReplay(outcomes([checkSettings(thriftyReplay([]).next), 80, 10])).isSolved).toBe(true);
  });
});

describe('the order that forgets least', () => {
  const guess = ['captions', 'questions', 'reading'];

  /** Follows the challenge's own suggestions after the guess, with one F_t for each run. */
  function followed(forgettings) {
    const runs = [[{ order: guess }, 50, forgettings[0]]];
    for (const forgetting of forgettings.slice(1)) runs.push([bestOrder(outcomes(...runs)).next, 50, forgetting]);
    return bestOrder(outcomes(...runs));
  }

  test('its suggestions lead through all six orders, whatever the scores', () => {
    const scores = fc.array(fc.integer({ min: -10, max: 120 }), { minLength: 1, maxLength: 6 });
    fc.assert(
      fc.property(scores, (forgettings) => {
        const { tried, untried, isSolved } = followed(forgettings);
        const orders = [...tried.map(({ settings }) => settings), ...untried].map(({ order }) => order.join());
        expect([tried.length, orders.length, new Set(orders).size]).toEqual([forgettings.length, 6, 6]);
        expect(isSolved).toBe(forgettings.length === 6);
      }),
      { seed: 1 },
    );
  });

  test.each([
    [[20, 60, 60, 60, 60, 60], 'The order captions → questions → reading forgets least. Your guess was right.'],
    [[30, 20, 60, 60, 60, 60], '1 more is within noise of it. That includes your guess'],
    [
      [31, 20, 25, 25, 60, 60],
      'reading → questions forgets least. 2 more are within noise of it. Your guess forgets 11.0',
    ],
    [[25, 20, 22, 23, 24, 30], 'Every order is within noise'],
    [[20, 60], 'You have tried 2 of 6 orders.'],
  ])('%j', (forgettings, words) => expect(followed(forgettings).sentence).toContain(words));

  test('a repeat, or a run that differs in more than its order, adds nothing', () => {
    const [other, third] = [
      ['questions', 'captions', 'reading'],
      ['reading', 'captions', 'questions'],
    ];
    const changes = [
      {},
      { order: other, replay: 50 },
      {},
      { order: third, seed: 1 },
      { order: third, method: 'merge' },
      { order: ['spatial', 'captions', 'reading'] },
    ];
    const { tried } = bestOrder(outcomes(...changes.map((change) => [{ order: guess, ...change }, 50, 50])));
    expect(tried.map(({ id }) => id)).toEqual([1, 2]);
  });
});

describe('doing without old data', () => {
  test.each([
    [{ method: 'regularised' }, 51, 69, true],
    [{ method: 'similarity', strength: 100 }, 51, 69, true],
    [{ method: 'merge' }, 51, 69, true],
    [{ method: 'merge' }, 50, 20, false],
    [{ method: 'merge' }, 90, 70, false],
    [{ method: 'merge', steps: 200 }, 90, 0, false],
    [{ method: 'replay' }, 90, 0, false],
    [{ method: 'expansion' }, 90, 0, false],
  ])('%j with an A_t of %d and an F_t of %d', (change, average, forgetting, isSolved) => {
    expect(withoutOldData(outcomes([change, average, forgetting], [{}, 40, 80])).isSolved).toBe(isSolved);
  });

  test('a penalty that stops all learning does not solve it', () => {
    const frozen = [{ method: 'regularised' }, 60, 0, ['captions']];
    expect(withoutOldData(outcomes(frozen, [{}, 40, 80])).isSolved).toBe(false);
  });

  test('it sets up the run that is missing, and words a loss as one', () => {
    const merge = [{ method: 'merge', seed: 3 }, 30, 60];
    const plain = [withoutOldData(outcomes(merge)).next, 40, 80];
    expect(plain[0]).toEqual({ ...defaultsFor(), seed: 3 });
    expect(withoutOldData(outcomes(plain)).next).toEqual({ ...defaultsFor(), seed: 3, method: 'regularised' });
    expect(withoutOldData(outcomes(merge, plain)).sentence).toContain(
      '10.0 worse than run 2’s, and an F_t that is 20.0 better',
    );
  });
});
