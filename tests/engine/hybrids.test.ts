import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ofLength } from '../../src/engine/batching';
import { arithmeticOfModel } from '../../src/engine/cost/arithmetic';
import { cacheBytesPerToken, tapBytesPerToken } from '../../src/engine/cache-layout';
import { compareTokens } from '../../src/engine/packing';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { modelOf } from '../../src/models/architectures/architectures';
import { recordDecoder } from '../../src/models/architectures/net';
import { collect, HYBRIDS, openHybrid, textOf } from '../support/models/hybrids';

const nearly = (lists: number[][], digits: number) =>
  lists.map((list) => list.map((value) => expect.closeTo(value, digits)));

async function opened(kind: string, type: string) {
  const runtime = await nodeRuntime(kind);
  const session = await openHybrid(runtime, type);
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

  test.each(Object.keys(HYBRIDS))("%s's answers are unharmed by their batch and by wrong guesses", async (type) => {
    const { runtime, session } = await opened(kind, type);
    const prompts = [0, 2, 5, 6, 9, 9].map((shared, seed) => [...textOf(shared, 0), ...textOf(seed % 3, seed), 1]);
    const generations = prompts.map((prompt) => ofLength(prompt, 40));
    let choices = 0;
    const counted = (pass) => ((choices += pass.choosing.length), pass);
    Object.assign(runtime, { passTokens: 13, answersAtOnce: 3 });
    const together = await collect(session.generate(generations, [], counted));
    // Only a wrong guess costs a choice that gives no token.
    expect(choices).toBeGreaterThan(together.flat().length);

    // A pass of one token has no room for a guess.
    Object.assign(runtime, { passTokens: 1, answersAtOnce: 1 });
    for (const [index, one] of generations.entries()) {
      expect([together[index]]).toEqual(await collect(session.generate([one])));
    }
  });
});

test('the two forms of the delta rule agree over 2,000 tokens, and where one token repeats', async () => {
  const sequences = [textOf(2000, 1), Array(300).fill(3)].map((tokens) => ({ tokens, firstScored: 1 }));
  const scoresOn = async (kind) => collect((await opened(kind, 'qwen3_5_text')).session.score(sequences));
  expect(await scoresOn('native')).toEqual(nearly(await scoresOn('wasm'), 3));
});

test('the estimates count what each kind of layer caches and multiplies', () => {
  const countsOf = (type) => {
    const model = modelOf({ ...HYBRIDS[type], model_type: type, num_hidden_layers: HYBRIDS[type].layer_types.length });
    const [operations, { layers, perPair }] = [recordDecoder(model), arithmeticOfModel(model)];
    return { layers, perPair, cached: cacheBytesPerToken(operations) / 4, taps: tapBytesPerToken(operations) / 4 };
  };
  expect(countsOf('qwen3_5_text')).toMatchObject({ perPair: 64 + 4 * 32, cached: 32 + 4 * 20, taps: 64 });
  expect(countsOf('lfm2')).toEqual({ layers: 3, perPair: 64, cached: 32, taps: 64 });
  expect(countsOf('gemma4_text')).toEqual({ layers: 4, perPair: 2 * (64 + 128), cached: 32 + 64, taps: 0 });
});
