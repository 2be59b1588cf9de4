import fc from 'fast-check';
import { expect, test } from 'vitest';
import { generateAll, ofLength } from '../../src/engine/batching';
import { HitRates } from '../../src/engine/guessing';
import { range, scramble, sum } from '../../src/common/numbers';

/** A model whose next token depends on every token before it, and mostly repeats. Token 0 ends an answer. */
function nextToken(tokens: number[]) {
  const hash = tokens.reduce((soFar, token) => scramble(soFar + token + 1), 0) % 40;
  return hash < 4 ? hash : tokens.at(-2) || 1;
}

/** Each edit takes some tokens out of the right answer, and puts others in. */
const edits = fc.array(fc.tuple(fc.nat(30), fc.nat(3), fc.array(fc.nat(3), { maxLength: 3 })), { maxLength: 3 });
const edited = (tokens, all) => all.reduce((draft, [at, out, added]) => draft.toSpliced(at, out, ...added), tokens);

const undrafted = fc
  .record({ prompt: fc.array(fc.nat(1), { minLength: 1, maxLength: 9 }), maxTokens: fc.integer({ min: 1, max: 30 }) })
  .map((one) => ({ ...one, isFinished: (generated) => generated.length === one.maxTokens || generated.at(-1) === 0 }));
const generation = fc.oneof(
  undrafted,
  fc.tuple(undrafted, edits).map(([one, all]) => ({ ...one, draft: edited(alone(one), all) })),
  fc.tuple(undrafted, fc.array(fc.nat(3), { maxLength: 40 })).map(([one, draft]) => ({ ...one, draft })),
);
const generations = fc.array(generation, { maxLength: 15 });
const limits = fc.record({
  passTokens: fc.integer({ min: 1, max: 24 }),
  answersAtOnce: fc.integer({ min: 1, max: 6 }),
  extraSlots: fc.nat(100),
});

function alone({ prompt, isFinished }, model = nextToken) {
  const generated = [];
  do generated.push(model([...prompt, ...generated]));
  while (!isFinished(generated));
  return generated;
}

/** An answer's guesses follow its newest token. */
function answersIn({ tokens, parents, choosing }) {
  const cached = parents.length - tokens.length;
  return choosing.filter((row) => !choosing.includes(parents[cached + row] - cached)).length;
}

async function simulate(all, limit, model = nextToken, rates = undefined) {
  const [answers, passes, shares] = [[], [], []];
  let cache: number[][] = [];
  const choose = async (pass) => {
    const seen = [...cache];
    pass.tokens.forEach((token) => seen.push([...(seen[pass.parents[seen.length]] ?? []), token]));
    expect(pass.parents.map((parent) => seen[parent] ?? [])).toEqual(seen.map((tokens) => tokens.slice(0, -1)));
    const fed = seen.slice(cache.length);
    expect(pass.positions).toEqual(fed.map(({ length }) => length - 1));
    passes.push(pass);
    cache = pass.kept.map((slot) => seen[slot]);
    return pass.choosing.map((row) => model(fed[row]));
  };
  for await (const { completed, share } of generateAll(all, limit, choose, rates)) {
    completed.forEach((tokens, index) => (answers[index] = tokens));
    shares.push(share);
  }
  return { answers, passes, shares };
}

test('with any draft, every answer is what it would be alone, within the limits, and the share rises to 1', async () => {
  await fc.assert(
    fc.asyncProperty(generations, limits, async (all, limit) => {
      const { answers, passes, shares } = await simulate(all, limit);
      expect(answers).toEqual(all.map((one) => alone(one)));
      const longest = Math.max(...all.map(({ prompt, maxTokens }) => prompt.length + maxTokens - 1));
      for (const { tokens, parents, kept, choosing } of passes) {
        expect(tokens.length).toBeLessThanOrEqual(limit.passTokens);
        expect(answersIn({ tokens, parents, choosing })).toBeLessThanOrEqual(limit.answersAtOnce);
        expect(kept.length).toBeLessThanOrEqual(longest + limit.extraSlots);
      }
      expect(shares).toEqual(shares.toSorted((a, b) => a - b));
      expect(shares.at(-1) ?? 1).toBe(1);
    }),
    { numRuns: 100 },
  );
});

test('under a pace that changes with every pass, answers are the same and each pass keeps to it', async () => {
  await fc.assert(
    fc.asyncProperty(generations, limits, fc.infiniteStream(fc.nat()), async (all, limit, draws) => {
      const allowed = [];
      const pace = () => allowed[allowed.push(1 + (draws.next().value % limit.passTokens)) - 1];
      const { answers, passes } = await simulate(all, { ...limit, pace });
      expect(answers).toEqual(all.map((one) => alone(one)));
      passes.forEach(({ tokens }, index) => expect(tokens.length).toBeLessThanOrEqual(allowed[index]));
    }),
    { numRuns: 100 },
  );
});

test('shared shots are fed once, and a finished answer makes room at once', async () => {
  const lasting = (maxTokens: number, last: number) => ({
    prompt: [7, 7, 7, 7, last],
    maxTokens,
    isFinished: ({ length }) => length === maxTokens,
  });
  const all = [lasting(4, 1), lasting(1, 2), lasting(2, 3), lasting(2, 4)];
  const { passes } = await simulate(all, { passTokens: 100, answersAtOnce: 2, extraSlots: 100 });
  expect(passes.map(({ tokens }) => tokens.length)).toEqual([6, 2, 2, 2, 1]);
});

test('long prompts that share nothing run few at a time', async () => {
  const all = [1, 2, 3, 4, 5].map((token) => ({
    prompt: Array(50).fill(token),
    maxTokens: 30,
    isFinished: ({ length }) => length === 30,
  }));
  const { passes } = await simulate(all, { passTokens: 10, answersAtOnce: 16, extraSlots: 1000 });
  expect(Math.max(...passes.map(answersIn))).toBe(2);
});

test('an answer that repeats itself takes several tokens a pass', async () => {
  const all = [{ prompt: [0], maxTokens: 100, isFinished: ({ length }) => length === 100 }];
  const choose = async ({ tokens, choosing }) => choosing.map((row) => (tokens[row] + 1) % 3);
  const steps = [];
  for await (const step of generateAll(all, { passTokens: 64, answersAtOnce: 4, extraSlots: 0 }, choose))
    steps.push(step);
  expect(steps.at(-1).completed.get(0)).toEqual(Array.from({ length: 100 }, (_, place) => (place + 1) % 3));
  expect(steps.length).toBeLessThan(20);
});

/** A model that never repeats itself, so only a draft can save it a pass. */
const unforeseeable = (tokens: number[]) => scramble(tokens[0] * 1000 + tokens.length);
const CPU = { passTokens: 256, answersAtOnce: 16, extraSlots: 1e4 };

/** What a stage's second batch takes, if `draftOf` makes the drafts from the right answers. */
async function workWith(draftOf, limit = CPU) {
  const all = range(16)
    .map((first) => ofLength([first, 1, 2], 40))
    .map((one, index) => ({ ...one, draft: draftOf(alone(one, unforeseeable), index) }));
  const rates = new HitRates();
  await simulate(all, limit, unforeseeable, rates);
  const { passes } = await simulate(all, limit, unforeseeable, rates);
  return { passes: passes.length, rows: sum(passes.map(({ tokens }) => tokens.length)) };
}

test('right drafts take few passes, and no more rows', async () => {
  expect(await workWith(() => [])).toEqual({ passes: 40, rows: 16 * 42 });
  const { passes, rows } = await workWith((right) => right);
  expect(passes).toBeLessThanOrEqual(5);
  expect(rows).toBe(16 * 42);
});

test.each([
  ['wrong from the start', (right) => right.map((token) => token + 1)],
  ['wrong after an opening', (right) => right.map((token, place) => (place < 3 ? token : token + 1))],
])('drafts that are all %s soon cost next to nothing', async (_, draftOf) => {
  // On a CPU, a pass costs about as much as 16 rows.
  const costOf = ({ passes, rows }) => 16 * passes + rows;
  expect(costOf(await workWith(draftOf))).toBeLessThan(1.02 * costOf(await workWith(() => [])));
});

test('a draft is taken up again where it meets the answer', async () => {
  const { passes } = await workWith((right, index) => right.toSpliced(index, index % 3, 7, 7));
  expect(passes).toBeLessThanOrEqual(13);
});
