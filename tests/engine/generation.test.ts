import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { encodePrompt, generationResponse, isFinished } from '../../src/engine/text/generation';
import { caseNamed, checkpointWith } from '../support/models/architectures';
import { modelPath, tokenizerOf } from '../support/models/checkpoints';
import { engineFor, responsesTo } from '../support/models/engines';

const [byteLevel, withBos] = [await tokenizerOf('tied-bf16'), await tokenizerOf('sharded-f16')];
const request = (change = {}) => ({ kind: 'generation', context: 'the sea', stops: [], maxTokens: 50, ...change });

/** The answer of a model that would go on to write `tokens`. */
function answerOf(tokenizer, tokens: number[], change = {}) {
  const length = 1 + tokens.findIndex((_, last) => isFinished(tokenizer, request(change), tokens.slice(0, last + 1)));
  const { text } = generationResponse(
    tokenizer,
    request(change),
    { tokens: [], truncated: 0 },
    tokens.slice(0, length),
  );
  return { text, length };
}

test.each([
  ['Frage:', 'Fast 12 Tage. Frage: x', 'Fast 12 Tage. '],
  ['Въпрос:', 'Общо 5. Въпрос: x', 'Общо 5. '],
  ['he s', 'on the sea', 'on t'],
])('the stop %j is a string, wherever tokens end', (stop, written, kept) => {
  for (const tokenizer of [byteLevel, withBos]) {
    expect(answerOf(tokenizer, tokenizer.encode(written), { stops: ['', stop] }).text).toBe(kept);
  }
});

test('special tokens are left out of the text, but one that is a stop string ends it', () => {
  const [the, sea] = [withBos.encode('the'), withBos.encode('sea')];
  expect(answerOf(withBos, [...the, 1, ...sea, 2, ...the]).text).toBe('the sea');
  expect(answerOf(withBos, [...the, 1, ...sea, 2], { stops: ['<s>'] }).text).toBe('the');
});

test("the model's own EOS ids end it too", () => {
  const the = withBos.encode('the');
  expect(answerOf({ ...withBos, eosIds: [0] }, [...the, 0, ...the, 2])).toEqual({
    text: 'the',
    length: the.length + 1,
  });
});

test('ids that the tokenizer lacks give no text', () => {
  expect(answerOf(withBos, [9999, ...withBos.encode('the'), 2]).text).toBe('the');
});

test('a prompt is cut on the left to leave room for the answer', () => {
  const context = 'in the water of the sea';
  const whole = [1, ...withBos.encode(context)];
  expect(encodePrompt(withBos, request({ context }), 100)).toEqual({ tokens: whole, truncated: 0 });
  expect(encodePrompt(withBos, request({ context }), 53)).toEqual({
    tokens: whole.slice(-3),
    truncated: whole.length - 3,
  });
  expect(() => encodePrompt(withBos, request({ context }), 50)).toThrow(
    'up to 50 tokens leaves no room for its prompt',
  );
  expect(encodePrompt(byteLevel, request({ context: '' }), 100).tokens).toEqual([byteLevel.prefix]);
});

test.each([
  ['native', () => modelPath('tied-bf16')],
  ['wasm', () => checkpointWith(caseNamed('gemma2').configs[5])],
])('on %s a text does not depend on what it is batched with', async (kind, folder) => {
  const runtime = await nodeRuntime(kind);
  const engine = await engineFor(folder(), runtime, 'q8');
  const generation = fc.record({
    context: fc.array(fc.constantFrom(' the', ' Fähre'), { maxLength: 10 }).map((words) => words.join('')),
    stops: fc.subarray(['e', 'n']),
    maxTokens: fc.integer({ min: 1, max: 12 }),
  });
  const limits = fc.record({
    passTokens: fc.integer({ min: 2, max: 30 }),
    answersAtOnce: fc.integer({ min: 1, max: 6 }),
    extraCacheBytes: fc.nat(1e5),
  });
  await fc.assert(
    fc.asyncProperty(
      fc.array(generation.map(request), { minLength: 2, maxLength: 8 }),
      limits,
      async (requests, limit) => {
        Object.assign(runtime, limit);
        const together = await responsesTo(engine, requests);
        runtime.passTokens = 1000;
        for (const [index, one] of requests.entries())
          expect([together[index]]).toEqual(await responsesTo(engine, [one]));
      },
    ),
    { numRuns: 20 },
  );
});

test('requests of every kind are answered in their places, as they finish', async () => {
  const engine = await engineFor(modelPath('headless-f32'), await nodeRuntime('native'));
  const long = request({ context: ' the'.repeat(100), maxTokens: 6 });
  const steps = [];
  await engine.answer(
    [long, { kind: 'document', text: 'the sea', window: 8 }, request({ maxTokens: 2 })],
    async (step) => void steps.push(step),
  );
  expect(steps.map(({ finished }) => finished).filter(({ length }) => length > 0)).toMatchObject([
    [{ index: 1, response: { kind: 'likelihood' } }],
    [{ index: 2, response: { kind: 'generation' } }],
    [{ index: 0, response: { kind: 'generation', truncated: 10 } }],
  ]);
  expect([steps[0].share, steps.at(-1).share]).toEqual([1 / 3, 1]);
});
