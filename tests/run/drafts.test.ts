import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { nodePlatform } from '../../src/cli/node-platform';
import { ofLength } from '../../src/engine/batching';
import { nodeRuntime } from '../../src/engine/runtime/runtime-node';
import { ModelSession } from '../../src/engine/session';
import { encodeDraft } from '../../src/engine/text/generation';
import { EVERYDAY_ITEMS } from '../../src/study/study';
import { modelPath, tokenizerOf } from '../support/models/checkpoints';
import { engineFor, rowsOf } from '../support/models/engines';
import { collect, hybridPlan, textOf } from '../support/models/hybrids';
import { CHAT_BASE } from '../support/models/tiny-chat';
import { towerPath } from '../support/models/towers';
import { VISION_STAGES, visionStudy } from '../support/models/vision';
import { scratch } from '../support/paths';
import { ranHere } from '../support/results/results';

/** Each edit takes a few entries out of a list, and puts others in. */
const editsOf = (entry) =>
  fc.array(fc.tuple(fc.nat(20), fc.nat(3), fc.array(entry, { maxLength: 3 })), { maxLength: 2 });
const edited = (list, edits) => edits.reduce((soFar, [at, out, added]) => soFar.toSpliced(at, out, ...added), list);

test.each([
  ['native', 'qwen3_5_text'],
  ['native', 'lfm2'],
  ['wasm', 'granitemoehybrid'],
])('on %s no draft changes the tokens of %s, not even one beyond its vocabulary', async (kind, type) => {
  const runtime = await nodeRuntime(kind);
  const session = await ModelSession.open(runtime, hybridPlan(type));
  onTestFinished(() => session.close());
  const all = [1, 2, 3].map((seed) => ofLength([...textOf(4, 0), ...textOf(seed, seed)], 20));
  const expected = await collect(session.generate(all));
  const edits = fc.array(editsOf(fc.oneof(fc.nat(15), fc.constant(1e6))), { minLength: 3, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(edits, fc.integer({ min: 5, max: 128 }), async (own, passTokens) => {
      runtime.passTokens = passTokens;
      const drafted = all.map((one, index) => ({ ...one, draft: edited(expected[index], own[index]) }));
      expect(await collect(session.generate(drafted))).toEqual(expected);
    }),
    { numRuns: 10 },
  );
});

const IMAGES = {
  read: async (image) => new Uint8Array(readFileSync(towerPath(image))),
  sha256: async (image) => image,
  getEncoding: async () => undefined,
  putEncoding: async () => undefined,
};
const asking = (change) => ({ kind: 'generation', context: 'the', stops: [], maxTokens: 12, ...change });
const aboutImages = rowsOf('towers/questions.jsonl')
  .slice(0, 3)
  .map(({ image, question }) =>
    asking({ context: `user:<|vision_start|><|image_pad|><|vision_end|>${question}assistant:`, image }),
  );

test.each([
  ['texts', modelPath('tied-bf16'), [asking({}), asking({ context: 'the sea', stops: ['e'], reportsCut: true })]],
  ['images', towerPath('qwen3_vl'), aboutImages],
])('no draft changes the responses about %s', async (_, folder, requests) => {
  const engine = await engineFor(folder, await nodeRuntime('wasm'));
  async function responsesTo(asked) {
    const responses = [];
    const keep = async ({ finished }) => finished.forEach(({ index, response }) => (responses[index] = response));
    await engine.answer(asked, keep, IMAGES);
    return responses;
  }
  const expected = await responsesTo(requests);
  await fc.assert(
    fc.asyncProperty(editsOf(fc.constantFrom(' the', 'e', 'ä', '<|image_pad|>', '<|endoftext|>')), async (edits) => {
      const drafts = expected.map((response) => ({ ...response, text: edited([...response.text], edits).join('') }));
      expect(await responsesTo(requests.map((one, index) => ({ ...one, draft: drafts[index] })))).toEqual(expected);
    }),
    { numRuns: 8 },
  );
});

test.each(['tied-bf16', 'sharded-f16'])(
  'with the tokenizer of %s, a draft gets back what its response lost',
  async (name) => {
    const tokenizer = await tokenizerOf(name);
    const tokensOf = (draft, change = {}) => encodeDraft(tokenizer, asking({ draft, ...change }));
    const sea = { text: 'the sea' };
    const stopped = tokenizer.encode('the sea\nQuestion:');
    expect(tokensOf(sea, { stops: ['\nQuestion:'] })).toEqual(stopped.slice(0, -1));
    expect(tokensOf({ ...sea, isCut: true }, { stops: ['\nQuestion:'] })).toEqual(tokenizer.encode('the sea'));
    expect(tokenizer.decode(tokensOf({ ...sea, thought: 'water' }))).toBe('water\n\nthe sea');
    expect(tokenizer.decode([...tokenizer.encode('in'), ...tokensOf(sea, { image: 'a' })])).toBe('in the sea');
  },
);

test("a stage's drafts are the replies of the stage that it follows, also from an earlier run, and are not kept", async () => {
  const cache = scratch();
  const real = await nodePlatform({ cache, device: 'native' });
  const drafts = [];
  async function openEngine(order) {
    const [engine, own] = [await real.openEngine(order), new Set()];
    drafts.push(own);
    const answer = (requests, ...rest) => {
      for (const { draft } of requests) own.add(draft?.text);
      return engine.answer(requests, ...rest);
    };
    return { ...engine, answer };
  }
  const [base, second, third] = VISION_STAGES;
  await ranHere(visionStudy({ stages: [base] }), { openEngine }, cache);
  const { result } = await ranHere(
    visionStudy({ stages: [base, second, { ...third, after: 'base' }] }),
    { openEngine },
    cache,
  );
  const replies = result.responses.map(([items]) => new Set(items.map(([{ text }]) => text)));
  expect(replies[1]).not.toEqual(replies[0]);
  expect(drafts).toEqual([new Set([undefined]), replies[0], replies[0]]);
  expect(JSON.stringify(result)).not.toContain('"draft"');
});

test('the everyday abilities share a batch, and each gets the replies that it gets alone', async () => {
  const real = await nodePlatform({ cache: scratch(), device: 'wasm' });
  const batches = [];
  async function openEngine(order) {
    const engine = await real.openEngine(order);
    return { ...engine, answer: (asked, ...rest) => (batches.push(asked.length), engine.answer(asked, ...rest)) };
  }
  const stages = [{ name: 'base', model: CHAT_BASE }];
  const tasks = ['facts', 'code'].map((name) => ({
    name,
    benchmark: 'everyday',
    data: EVERYDAY_ITEMS + name,
    limit: 3,
  }));
  const { result } = await ranHere({ stages, tasks }, { openEngine });
  expect(batches).toEqual([6]);
  expect(result.provenance.stages[0].seconds.tasks.map(Math.sign)).toEqual([1, 1]);
  for (const [index, task] of tasks.entries()) {
    const alone = await ranHere({ stages, tasks: [task] }, { openEngine });
    expect(result.responses[0][index]).toEqual(alone.result.responses[0][0]);
  }
});
