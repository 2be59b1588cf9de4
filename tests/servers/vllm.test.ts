import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { methodsOf } from '../../src/report/exports/methods';
import { checkLimits } from '../../src/report/verdicts/limits';
import { itemScores } from '../../src/result/scores';
import { offsetsIn } from '../../src/servers/likelihoods';
import { copyModel, modelPath } from '../support/models/checkpoints';
import { QUESTIONS as IMAGE_QUESTIONS } from '../support/models/vision';
import { assertParity } from '../support/parity';
import { FIXTURES, scratch } from '../support/paths';
import { ranHere } from '../support/results/results';
import { tinyExpected, tinyStudy, write } from '../support/studies';
import { mockVllm, TEMPLATE } from '../support/vllm';

const [quiz, , passages] = tinyStudy().tasks;
const TWO = { base: 'tied-bf16', tuned: 'sharded-f16' };
const rows = (...all: object[]) => write('rows.jsonl', all.map((row) => JSON.stringify(row)).join('\n'));
const colours = rows(...['red', 'blue', 'green'].map((answer) => ({ question: `Say ${answer}.`, answer })));
const questions = { name: 'colours', benchmark: 'question_answer', data: colours, maxTokens: 6 };
const asksColour = ({ body }) => /Say \w+\./.test(JSON.stringify(body));

test("likelihoods are PyTorch's, with and without a BOS token", async () => {
  const { stages, mostAtOnce } = await mockVllm({ models: TWO });
  const { result } = await ranHere({ stages, tasks: [quiz, passages] });
  const expected = tinyExpected('f32').map(([choices, , documents]) => [choices, documents]);
  assertParity(itemScores(result), expected.slice(0, 2));
  expect(mostAtOnce()).toBeGreaterThan(1);
});

test.each([true, false])('with chat %s, replies, choices and drift are those of a local stage', async (chat) => {
  const { stages } = await mockVllm({ models: { base: 'tied-bf16' }, template: TEMPLATE });
  const folder = copyModel('tied-bf16');
  write('chat_template.jinja', TEMPLATE, folder);
  const tasks = [
    { ...quiz, limit: 2 },
    { name: 'drift', benchmark: 'drift', data: colours, maxTokens: 4 },
    questions,
    ...(chat ? [{ name: 'loss', benchmark: 'assistant_loss', data: colours }] : []),
  ];
  const [served, local] = [stages[0], { name: 'base', model: folder }];
  const scoresOf = async (stage) =>
    itemScores((await ranHere({ precision: 'f32', chat, stages: [stage], tasks })).result);
  const rounded = (all) => JSON.stringify(all, (_, value) => (typeof value === 'number' ? value.toFixed(2) : value));
  const [[own], [wanted]] = [await scoresOf(served), await scoresOf(local)];
  // The tiny model leaves two replies empty, and a server cannot score their end.
  expect(own[1].filter(Boolean)).toHaveLength(1);
  expect(rounded(own)).toBe(
    rounded(
      wanted.with(
        1,
        wanted[1].map((score, item) => own[1][item] && score),
      ),
    ),
  );
});

test('a second run asks no item, unless the name now stands for other weights', async () => {
  const server = await mockVllm({ models: { tuned: 'tied-bf16' }, template: TEMPLATE });
  const [study, cache] = [{ stages: server.stages, tasks: [questions] }, scratch()];
  const asked = async () => {
    server.requests.length = 0;
    await ranHere(study, {}, cache);
    return new Set(server.requests.filter(asksColour).map(({ body }) => body.messages[0].content)).size;
  };
  expect([await asked(), await asked()]).toEqual([3, 0]);
  server.settings.models.tuned = 'sharded-f16';
  expect(await asked()).toBe(3);
  server.settings.models.tuned = 'tied-bf16';
  expect(await asked()).toBe(0);
  server.settings.template = `Today: ${TEMPLATE}`;
  expect(await asked()).toBe(3);
});

test('weights that change during a run end it, and leave nothing in the cache', async () => {
  const server = await mockVllm({ models: { tuned: 'tied-bf16' }, template: TEMPLATE });
  const [study, cache] = [{ stages: server.stages, tasks: [questions] }, scratch()];
  server.settings.change = (_, body) => void (asksColour({ body }) && (server.settings.models.tuned = 'sharded-f16'));
  await expect(ranHere(study, {}, cache)).rejects.toThrow('now holds other weights as "tuned"');
  Object.assign(server.settings, { change: undefined, models: { tuned: 'tied-bf16' } });
  expect((await ranHere(study, {}, cache)).plan.stages[0].itemsLeft).toBe(3);
});

test.each([
  ['gives no log-probabilities', (choice) => (choice.logprobs = null)],
  [
    'does not answer one prompt twice alike',
    ({ logprobs }) => logprobs?.content && (logprobs.content[0].top_logprobs[0].logprob -= Math.random() / 100),
  ],
])('a server that %s is never answered from the cache', async (words, spoil) => {
  const change = ({ choices }) => void (choices && spoil(choices[0]));
  const { stages } = await mockVllm({ models: { tuned: 'tied-bf16' }, template: TEMPLATE, change });
  const [study, cache] = [{ stages, tasks: [questions] }, scratch()];
  await ranHere(study, {}, cache);
  const { plan, warnings, isComplete } = await ranHere(study, {}, cache);
  expect([plan.stages[0].itemsLeft, isComplete]).toEqual([3, true]);
  expect(warnings.join()).toContain(words);
});

test('a busy server is asked again, and a prompt that is too long is left out and named', async () => {
  let busy = 2;
  const change = (_, body) => (asksColour({ body }) && busy-- > 0 ? { error: { code: 503 } } : undefined);
  const { stages } = await mockVllm({ models: TWO, template: TEMPLATE, context: 90, change });
  const data = rows({ question: 'Say red.', answer: 'red' }, { question: 'Why? '.repeat(90), answer: 'so' });
  const { gaps, cells } = await ranHere({ stages, tasks: [{ ...questions, data }] });
  expect(cells.map(([{ done }]) => done)).toEqual([1, 1]);
  expect(gaps).toEqual([expect.stringMatching(/leaves out 1 item of 2.*longer than 90 tokens/)]);
});

test('drift leaves out an item whose reply the server refused', async () => {
  const change = (_, { messages, max_tokens: limit }) =>
    limit > 1 && messages?.[0].content === 'Say blue.' ? { error: { code: 500, message: 'No reply' } } : undefined;
  const { stages } = await mockVllm({ models: { base: 'sharded-f16' }, template: TEMPLATE, change });
  const { result } = await ranHere({ stages, tasks: [{ name: 'drift', benchmark: 'drift', data: colours }] });
  expect(result.responses[0][0][1]).toEqual([{ kind: 'failure', reason: expect.stringContaining('No reply') }]);
});

test('an image goes with its question, and a server that takes none is found out first', async () => {
  const server = await mockVllm({ models: { base: 'tied-bf16' }, template: TEMPLATE });
  const study = { stages: server.stages, tasks: [IMAGE_QUESTIONS] };
  await ranHere(study);
  const parts = server.requests.map(({ body }) => body.messages?.[0].content).filter(Array.isArray);
  const url = `data:image/webp;base64,${readFileSync(join(FIXTURES, 'images/lossy.webp'), 'base64')}`;
  expect(parts).toContainEqual([
    { type: 'image_url', image_url: { url } },
    { type: 'text', text: expect.any(String) },
  ]);
  server.settings.change = (_, { messages }) =>
    Array.isArray(messages?.[0].content) ? { error: { code: 400, message: 'It is no multimodal model' } } : undefined;
  await expect(ranHere(study)).rejects.toThrow(/takes no images, so it cannot run "questions".*no multimodal/);
});

test('a call that the server has parsed is scored as its JSON', async () => {
  const call = { function: { name: 'add', arguments: '{"a": 1}' } };
  const change = ({ choices }, { tools }) =>
    void (tools && (choices[0].message = { content: null, tool_calls: [call] }));
  const { stages } = await mockVllm({ models: { base: 'tied-bf16' }, template: TEMPLATE, change });
  const data = rows({ question: 'Add.', tools: [{ name: 'add' }], answer: '{"name":"add","arguments":{"a":1}}' });
  expect((await ranHere({ stages, tasks: [{ ...questions, data }] })).scores).toEqual([[100]]);
});

test('stages on one kind of server are compared, and a local stage is not compared with them', async () => {
  const { stages, endpoint } = await mockVllm({ models: TWO });
  const tasks = [{ ...passages, limit: 3 }];
  const served = await ranHere({ stages, tasks: [quiz] });
  expect(served.evidence.findings).toHaveLength(1);
  expect(served.warnings.join()).toContain('assume that "base" and "tuned" are served at the same precision');
  expect(methodsOf(served.result, served)).toContain(`tuned at ${endpoint}`);
  expect(methodsOf(served.result, served)).not.toMatch(/ONNX|8 bits|float32/);
  const mixed = await ranHere({ stages: [{ name: 'base', model: modelPath('tied-bf16') }, stages[1]], tasks });
  expect(mixed.warnings.join()).toContain('Only "tuned" ran on a server');
  expect(checkLimits(mixed, { maxPerplexityRise: 1 })).toMatchObject({ exitCode: 2, past: [] });
});

test('two names for the same weights are pointed out, and an unknown name is refused', async () => {
  const { stages, endpoint } = await mockVllm({ models: { base: 'tied-bf16', tuned: 'tied-bf16' } });
  expect((await ranHere({ stages, tasks: [questions] })).warnings.join()).toContain('have identical weights');
  await expect(ranHere({ stages: [{ name: 'x', endpoint, model: 'tune' }], tasks: [questions] })).rejects.toThrow(
    'has no model "tune". It has "base" and "tuned".',
  );
});

test('a server that puts plain prompts into its template is not given any', async () => {
  const change = ({ usage }) => void (usage && (usage.prompt_tokens += 20));
  const { stages } = await mockVllm({ models: { base: 'tied-bf16' }, template: TEMPLATE, change });
  await expect(ranHere({ chat: false, stages, tasks: [questions] })).rejects.toThrow(
    'no prompt without its chat template',
  );
});

test('offsets never fall or leave the text, and are exact for whole pieces', () => {
  fc.assert(
    fc.property(fc.array(fc.string({ unit: 'grapheme', minLength: 1 })), fc.nat(), (pieces, broken) => {
      const text = pieces.join('');
      expect(offsetsIn(text, pieces)).toEqual(pieces.map((_, at) => pieces.slice(0, at).join('').length));
      const offsets = offsetsIn(text, pieces.toSpliced(broken % (pieces.length + 1), 1, '\uFFFD', ''));
      expect([...offsets, text.length]).toEqual([...offsets, text.length].toSorted((a, b) => a - b));
    }),
    { seed: 1 },
  );
});

test('responses from weights that moved a little during a run are not kept', async () => {
  let hasMoved = false;
  function change({ choices }, body) {
    hasMoved ||= asksColour({ body });
    const likeliest = choices?.[0].logprobs?.content?.[0].top_logprobs[0];
    if (hasMoved && likeliest) likeliest.logprob -= 0.2;
  }
  const server = await mockVllm({ models: { tuned: 'tied-bf16' }, template: TEMPLATE, change });
  const [study, cache] = [{ stages: server.stages, tasks: [questions] }, scratch()];
  const { isComplete, warnings } = await ranHere(study, {}, cache);
  expect([isComplete, warnings.join()]).toEqual([true, expect.stringContaining('not kept for a later run')]);
  server.settings.change = undefined;
  expect((await ranHere(study, {}, cache)).plan.stages[0].itemsLeft).toBe(3);
});

test.each(['library', 'bob'])('the models of %s and alice on one Ollama server are compared', async (base) => {
  const change = (_, __, path) => (base === 'bob' && path === '/api/version' ? { version: '0.12.0' } : undefined);
  const owners = { base, tuned: 'alice' };
  const { stages, requests } = await mockVllm({ models: TWO, owners, template: TEMPLATE, change });
  expect((await ranHere({ stages, tasks: [questions] })).evidence.findings).toHaveLength(1);
  expect(new Set(requests.filter(asksColour).map(({ body }) => body.reasoning_effort))).toEqual(new Set(['none']));
});
