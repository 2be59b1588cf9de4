import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inFlight, oneAhead } from '../../src/engine/overlap';
import { range } from '../../src/common/numbers';

/** Work that takes so many turns of the event loop, and fails if they are negative. */
function device() {
  const state = { begun: 0, running: 0, most: 0 };
  async function run(turns: number) {
    state.begun++;
    state.most = Math.max(state.most, ++state.running);
    for (const _ of range(Math.abs(turns))) await setImmediate();
    state.running--;
    if (turns < 0) throw new Error('lost');
    return turns;
  }
  return { state, run };
}

async function* oneByOne(items: number[], run) {
  for (const item of items) yield await run(item);
}

const WAYS = {
  inFlight: (items, run) => inFlight(items, 2, run),
  oneAhead: (items, run) => oneAhead(oneByOne(items, run)),
};

test.each([
  ['inFlight', 2],
  ['oneAhead', 1],
])('%s keeps the order, has begun the next when it yields, and leaves nothing running', async (way, most) => {
  const items = fc.array(fc.integer({ min: -1, max: 4 }), { maxLength: 7 });
  await fc.assert(
    fc.asyncProperty(items, fc.integer({ min: 1, max: 8 }), async (all, wanted) => {
      const { state, run } = device();
      const results = [];
      async function consume() {
        for await (const result of WAYS[way](all, run)) {
          results.push(result);
          // A failure of the next one must not go unhandled meanwhile.
          await setImmediate().then(() => setImmediate());
          expect(state.begun).toBe(Math.min(all.length, results.length + 1));
          if (results.length === wanted) break;
        }
      }
      const failing = all.slice(0, wanted).indexOf(-1);
      if (failing < 0) await consume();
      else await expect(consume()).rejects.toThrow('lost');
      expect(results).toEqual(all.slice(0, failing < 0 ? wanted : failing));
      expect(state.running).toBe(0);
      expect(state.most).toBeLessThanOrEqual(most);
    }),
    { numRuns: 200 },
  );
});
