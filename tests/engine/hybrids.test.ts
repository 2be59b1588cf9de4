import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { range } from '../../src/common/numbers';
import { generateAll, ofLength } from '../../src/engine/batching';
import { arithmeticOfModel } from '../../src/engine/cost/arithmetic';
import { cacheBytesPerToken, tapBytesPerToken } from '../../src/engine/cache-layout';
import { compareTokens } from '../../src/engine/packing';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { ModelSession } from '../../src/engine/session';
import { modelOf } from '../../src/models/architectures/architectures';
import { recordDecoder } from '../../src/models/architectures/net';
import { collect, HYBRIDS, hybridPlan, textOf } from '../support/models/hybrids';

const nearly = (lists: number[][], digits: number) =>
  lists.map((list) => list.map((value) => expect.closeTo(value, digits)));

async function opened(kind: string, type: string) {
  const runtime = await nodeRuntime(kind);
  const session = await ModelSession.open(runtime, hybridPlan(type));
  onTestFinished(() => session.close());
  return { runtime, session };
}

// With two tokens, texts often share a prefix.
const texts = fc.array(fc.array(fc.nat(1), { minLength: 2, maxLength: 14, size: 'max' }), {
  minLength: 2,
  maxLength: 7,
});

describe.each(['native', 'wasm'])('on %s', (kind) => {
  test.each(Object.keys(HYBRIDS))("%s's scores do not depend on the tree or on its cuts", async (type) => {
    const { runtime, session } = await opened(kind, type);
    await fc.assert(
      fc.asyncProperty(texts, fc.integer({ min: 1, max: 20 }), async (all, passTokens) => {
        const sequences = all.toSorted(compareTokens).map((tokens) => ({ tokens, firstScored: 1 }));
        runtime.passTokens = passTokens;
        const together = await collect(session.score(sequences));
        runtime.passTokens = 100;
        const alone = [];
        for (const one of sequences) alone.push(...(await collect(session.score([one]))));
        expect(together).toEqual(kind === 'wasm' ? alone : nearly(alone, 3));
      }),
      { numRuns: 12 },
    );
  });

  test.each(Object.keys(HYBRIDS))(
    'while %s generates, a row is unharmed by its batch and by wrong guesses',
    async (type) => {
      const { runtime, session } = await opened(kind, type);
      const decoder = await runtime.loadDecoder(hybridPlan(type));
      const context = decoder.newContext();
      onTestFinished(() => (context.free(), decoder.close()));

      // The answers follow a script that repeats and then breaks off, so that some guesses are right and others wrong.
      const [sequences, found] = [[], []];
      let cache: number[][] = [];
      async function choose(pass) {
        const seen = [...cache];
        pass.tokens.forEach((token) => seen.push([...(seen[pass.parents[seen.length]] ?? []), token]));
        const texts = pass.choosing.map((row) => seen[cache.length + row]);
        const { logProbs } = await context.run({
          ...pass,
          predictions: pass.choosing.map((row) => ({ row, token: 0 })),
        });
        sequences.push(...texts.map((text) => ({ tokens: [...text, 0], firstScored: text.length })));
        found.push(...logProbs.map((logProb) => [logProb]));
        cache = pass.kept.map((slot) => seen[slot]);
        return texts.map(({ length }) => (length % 13 === 0 ? 5 : length % 2));
      }
      const prompts = [0, 2, 5, 6, 9, 9].map((shared, seed) => [...textOf(shared, 0), ...textOf(seed % 3, seed), 1]);
      const limits = { passTokens: 13, answersAtOnce: 3, extraSlots: 200 };
      // A draft knows nothing of the breaks.
      const generations = prompts.map((prompt, index) => ({
        ...ofLength(prompt, 28),
        draft: range(index % 3 ? 28 : 0).map((place) => (prompt.length + place) % 2),
      }));
      const answers = await collect(generateAll(generations, limits, choose));

      // Only a wrong guess costs a choice that gives no token.
      expect(found.length).toBeGreaterThan(answers.flat().length);
      const expected = await collect(session.score(sequences));
      expect(found).toEqual(kind === 'wasm' ? expected : nearly(expected, 3));
    },
  );
});

const RECURRENT = ['qwen3_5_text', 'granitemoehybrid'];

test.each(RECURRENT)('the two backends agree on %s over 2,000 tokens, and where one token repeats', async (type) => {
  const sequences = [textOf(2000, 1), Array(300).fill(3)].map((tokens) => ({ tokens, firstScored: 1 }));
  const scoresOn = async (kind) => collect((await opened(kind, type)).session.score(sequences));
  expect(await scoresOn('native')).toEqual(nearly(await scoresOn('wasm'), 3));
});

test('the estimates count what each kind of layer caches and multiplies', () => {
  const countsOf = (type) => {
    const model = modelOf({ ...HYBRIDS[type], model_type: type, num_hidden_layers: HYBRIDS[type].layer_types.length });
    const [operations, { layers, perPair }] = [recordDecoder(model), arithmeticOfModel(model)];
    return { layers, perPair, cached: cacheBytesPerToken(operations) / 4, taps: tapBytesPerToken(operations) / 4 };
  };
  expect(countsOf('qwen3_5_text')).toMatchObject({ perPair: 64 + 4 * 32, cached: 32 + 4 * 20, taps: 64 });
  expect(countsOf('granitemoehybrid')).toMatchObject({ perPair: 64 + 2 * 80, cached: 32 + 2 * 84, taps: 2 * 96 });
  expect(countsOf('lfm2')).toEqual({ layers: 3, perPair: 64, cached: 32, taps: 64 });
  expect(countsOf('gemma4_text')).toEqual({ layers: 4, perPair: 2 * (64 + 128), cached: 32 + 64, taps: 0 });
});
