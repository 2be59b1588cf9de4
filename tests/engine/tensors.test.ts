import { expect, test } from 'vitest';
import { range, scramble, sum } from '../../src/common/numbers';
import { gradientsOf } from '../../src/engine/gradients/derivatives';
import * as t from '../../src/engine/gradients/tensors';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';

const NO_WEIGHTS = { operations: [], weights: async () => new Float32Array(), precision: 'f32' };

/** A loss of random steps on two leaves. Its shapes are odd, and often of length one, so that every edge is met. */
function randomLoss(draw) {
  const length = () => [1, 2, 3, 5, 9, 35][draw(6)];
  const [batch, rows, depth, columns, flips] = [
    [1 + draw(3), 1 + draw(3)],
    length(),
    length(),
    length(),
    [draw(2), draw(2)],
  ];
  const leaf = (sides, isFlipped) =>
    t.trained(t.input(...batch.map((own) => (draw(3) ? own : 1)), ...(isFlipped ? sides.reverse() : sides)));
  const leaves = [leaf([rows, depth], flips[0]), leaf([depth, columns], flips[1])];
  const steps = [
    (x) => t.map(['sigmoid', 'tanh', 'erf'][draw(3)], x),
    (x) => t.map(['log', 'sqrt'][draw(2)], t.add(t.multiply(x, x), 1)),
    (x) => t.subtract(t.multiply(t.sumAlong(x, draw(4)), 0.2), x),
    (x) => t.divide(x, t.sumAlong(t.map('exp', t.multiply(x, 0.1)), draw(4))),
    (x) =>
      t.transpose(
        x,
        ...[
          [1, 2, 0, 3],
          [3, 1, 0, 2],
        ][draw(2)],
      ),
    (x) => t.slice(x, draw(x.shape[3]) >> 1, (x.shape[3] + 1) >> 1),
    (x) => t.multiply(t.softmax(x), x),
  ];
  let x = t.product(...leaves, flips.map(Boolean));
  for (const _ of range(4)) x = steps[draw(steps.length)](x);
  return { leaves, loss: range(4).reduce((left, axis) => t.sumAlong(left, axis), x) };
}

test.each(range(30))('random program %i has its slope as its gradient, alike on both backends', async (seed) => {
  let turn = seed << 16;
  const draw = (choices) => scramble(++turn) % choices;
  const noise = ({ shape }) => new Float32Array(shape.reduce((a, b) => a * b)).map(() => draw(1000) / 1000 - 0.5);
  const { leaves, loss } = randomLoss(draw);
  const [values, directions, gradients] = [leaves.map(noise), leaves.map(noise), gradientsOf(loss, leaves)];
  const results = [];
  for (const kind of ['wasm', 'native']) {
    const program = await (await nodeRuntime(kind)).loadProgram([[loss], gradients], NO_WEIGHTS);
    const moved = (place, by) => values[place].map((value, at) => value + by * directions[place][at]);
    const at = (by) => program.run(new Map(leaves.map((leaf, place) => [leaf, moved(place, by)])), {});
    const [[[here], gradient], [[ahead]], [[behind]]] = [await at(0), await at(0.02), await at(-0.02)];
    await program.close();
    const terms = directions.flatMap((own) => [...own]).map((step, place) => step * gradient[place]);
    const tolerance = 1e-3 * (sum(terms.map(Math.abs)) + Math.abs(here) + 1);
    expect(Math.abs((ahead - behind) / 0.04 - sum(terms))).toBeLessThan(tolerance);
    results.push(gradient);
  }
  expect([...results[0]]).toEqual([...results[1]].map((value) => expect.closeTo(value, 3)));
});

test.each([
  [70, 2100, 150],
  [131, 5, 67],
  [3, 301, 260],
])('a product of %i by %i by %i, which has many parts, is added to another tensor', async (rows, depth, columns) => {
  for (const flips of [0, 1, 2, 3].map((bits) => [bits > 1, bits % 2 > 0])) {
    const sides = [flips[0] ? [depth, rows] : [rows, depth], flips[1] ? [columns, depth] : [depth, columns]];
    const [a, b, c] = [...sides, [rows, columns]].map((shape) => t.input(...shape));
    // Sums of small whole numbers are exact.
    const valuesOf = ({ shape }, seed) =>
      new Float32Array(shape[0] * shape[1]).map((_, at) => (scramble(3 * at + seed) % 9) - 4);
    const [feeds, results] = [new Map([a, b, c].map((one, seed) => [one, valuesOf(one, seed)])), []];
    for (const kind of ['wasm', 'native']) {
      const program = await (await nodeRuntime(kind)).loadProgram([[t.add(c, t.product(a, b, flips))]], NO_WEIGHTS);
      results.push((await program.run(feeds, {}))[0].join());
      await program.close();
    }
    expect(results[0] === results[1]).toBe(true);
  }
});
