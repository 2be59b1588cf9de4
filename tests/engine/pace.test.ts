import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Pace } from '../../src/engine/pace';
import { range } from '../../src/common/numbers';

/** A pace with a clock that only its passes move. */
function paced(limits = { passTokens: 1024, passMilliseconds: 250 }) {
  let now = 0;
  const pace = new Pace(limits, () => now);
  const run = (tokens: number, milliseconds: number) => pace.time(tokens, async () => void (now += milliseconds));
  return { pace, run, wait: (milliseconds: number) => (now += milliseconds) };
}

test('passes settle near the time allowed, and none after the first takes longer unless it is the shortest', async () => {
  const device = fc.record({ fixed: fc.nat(100), perToken: fc.double({ min: 0.001, max: 50, noNaN: true }) });
  await fc.assert(
    fc.asyncProperty(device, async ({ fixed, perToken }) => {
      const { pace, run } = paced();
      const cost = (tokens: number) => fixed + perToken * tokens;
      for (const _ of range(12)) {
        const tokens = pace.tokens();
        await run(tokens, cost(tokens));
        expect(cost(pace.tokens())).toBeLessThanOrEqual(Math.max(250 + fixed, cost(32)) + 1e-9);
      }
      const best = Math.max(32, Math.min(1024, (250 - fixed) / perToken));
      expect(Math.abs(pace.tokens() / best - 1)).toBeLessThan(0.1);
    }),
  );
});

test('a slow first pass is soon made up for, and quick short passes change nothing', async () => {
  const { pace, run } = paced();
  await run(64, 5000);
  const sizes = [];
  for (const _ of range(4)) await run(sizes[sizes.push(pace.tokens()) - 1], 10);
  expect(sizes).toEqual([32, 128, 512, 1024]);
  await run(1, 200);
  expect(pace.tokens()).toBe(1024);
});

test('a pass is not charged for its wait behind another', async () => {
  const { pace, wait } = paced();
  const ends = [];
  const passes = range(2).map(() => pace.time(100, () => new Promise((end) => ends.push(end))));
  for (const [index, pass] of passes.entries()) {
    wait(200);
    ends[index]();
    await pass;
  }
  expect(pace.tokens()).toBe(125);
});

test('without a time, every pass may be the longest', async () => {
  const { pace, run } = paced({ passTokens: 256 });
  await run(256, 1e6);
  expect(pace.tokens()).toBe(256);
});
