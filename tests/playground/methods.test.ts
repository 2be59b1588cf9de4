import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { mean, range, sum } from '../../src/common/numbers';
import { clashesWith, gridOf } from '../../src/playground/clash';
import { batchesOf } from '../../src/playground/course';
import { stiffnessOf } from '../../src/playground/penalty';
import { routerAmong } from '../../src/playground/router';
import { defaultsFor, METHODS, queryOf, settingsIn, tasksToLearn } from '../../src/playground/settings';
import { sceneNamed } from '../../src/playground/world/gallery';
import { testRows } from '../../src/playground/world/test-set';

describe('a link', () => {
  test('gives back the settings that it was made of', () => {
    const settings = fc.constantFrom('untuned', 'joint').chain((base) =>
      fc.record({
        base: fc.constant(base),
        order: fc.shuffledSubarray(tasksToLearn(base), { minLength: 1 }),
        method: fc.constantFrom(...Object.keys(METHODS)),
        replay: fc.integer({ min: 1, max: 10 }).map((scenes) => 5 * scenes),
        strength: fc.double({ min: 1, max: 1e7, noNaN: true }),
        steps: fc.integer({ min: 1, max: 250 }).map((quarter) => 4 * quarter),
        rate: fc.double({ min: 1e-5, max: 0.1, noNaN: true }),
        seed: fc.nat(1e9),
      }),
    );
    fc.assert(
      fc.property(settings, (own) => {
        const { replay, strength } = defaultsFor();
        const unused = {
          ...(own.method !== 'replay' && { replay }),
          ...(!/regularised|similarity/.test(own.method) && { strength }),
        };
        expect(settingsIn(queryOf(own))).toEqual({ ...own, ...unused });
      }),
      { seed: 1 },
    );
  });

  test('may be typed loosely', () => {
    expect(settingsIn('Order=Sign Captions, reading&method=Replay')).toMatchObject({
      order: ['sign captions', 'reading'],
      method: 'replay',
    });
  });

  test.each([
    ['method=ewc', /"ewc" is no method. Choose from sequential, /],
    ['base=constructor', /is no base/],
    ['base=joint&order=reading', /"reading" is no task that the joint base can learn/],
    ['order=reading,reading', /only once/],
    ['replay=7', /a multiple of 5 from 5 to 50/],
    ['steps=1e9', /from 4 to 1000/],
    ['strength=10,000', /"strength" must be a number/],
    ['seed=', /"seed" must be a whole number/],
    ['lr=0.1', /"lr" is no setting/],
  ])('with %s is refused', (query, message) => {
    expect(() => settingsIn(query)).toThrow(message);
  });
});

test('replay takes exactly its share from a small memory, and leaves the other scenes as they are', () => {
  const [plain, replaying] = ['sequential', 'replay'].map((method) =>
    batchesOf({ ...defaultsFor(), method, replay: 10 }, 'reading', ['captions']),
  );
  const replayed = range(200).flatMap((step) => {
    expect(replaying(step).slice(0, 18)).toEqual(plain(step).slice(2));
    return replaying(step).slice(18);
  });
  expect(replayed.filter(({ scene, turns }) => scene.place === 'yard' && turns.length === 1)).toHaveLength(400);
  expect(new Set(replayed).size).toBe(50);
});

test('a weight is held by the task that needs it most, less that task’s similarity', () => {
  const stiffness = stiffnessOf([Float32Array.of(4, 1, 0), Float32Array.of(3, 2, 0)], [0.75, 0.5]);
  expect([...stiffness]).toEqual([1, 1, 0]);
});

test('the router tells the tasks apart, where their questions or their scenes differ', () => {
  const tasks = ['captions', 'sign captions', 'questions', 'reading', 'spatial'];
  const route = routerAmong(tasks);
  for (const task of tasks) {
    const chosen = testRows(task).map(({ image, question }) =>
      route(sceneNamed(image), question ?? 'What is in the picture?'),
    );
    expect(mean(chosen.map((own) => Number(own === task))), task).toBeGreaterThan(0.95);
  }
  for (const shape of ['star', 'circle', 'square', 'ring'])
    expect(route({ place: 'yard' }, `what colour is the ${shape}`)).toBe('questions');
});

describe('the maps of a clash', () => {
  const shapes = { q_proj: [16, 16], up_proj: [16, 32], down_proj: [32, 16] };
  const layers = [0, 1].flatMap((layer) =>
    Object.entries(shapes).map(([name, [inputs, outputs]]) => ({
      name: `${layer}.${name}.weight`,
      rank: 1,
      inputs,
      outputs,
    })),
  );
  const count = sum(layers.map(({ inputs, outputs }) => inputs * outputs));
  const importance = Float32Array.from(range(count));

  test('put a weight into its own layer and matrix', () => {
    expect(gridOf(layers)).toMatchObject({ rows: 4, layerRows: 2, columns: 10 });
    // The second layer's up_proj lies on its side: output 25 goes across, and input 9 down.
    const [place, squares] = [count / 2 + 256 + 25 * 16 + 9, new Float32Array(count)];
    squares[place] = 64;
    const { moved, overlap, total } = clashesWith(layers, importance)(squares);
    expect([...moved]).toEqual(range(40).map((cell) => Number(cell === 3 * 10 + 2 + 3)));
    expect(sum(overlap)).toBe(place);
    expect(total).toBeCloseTo((64 * place) / count);
  });

  test('give an even update the share of chance', () => {
    const measure = clashesWith(layers, importance);
    expect(measure(new Float32Array(count).fill(1)).onLeanedTenth).toBeCloseTo(0.1, 5);
    expect(measure(importance.map((value) => Number(value >= 0.9 * count))).onLeanedTenth).toBe(1);
  });
});
