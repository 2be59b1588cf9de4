import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { generationResponse, isFinished } from '../../src/engine/text/generation';
import { checkLimits } from '../../src/report/verdicts/limits';
import { copyModel, tokenizerOf } from '../support/models/checkpoints';
import { describeWith } from '../support/needs';
import { scratch } from '../support/paths';
import { ranHere } from '../support/results/results';
import { write } from '../support/studies';
import { prepared } from '../support/tasks';
import { mockVllm, TEMPLATE } from '../support/vllm';

const COLOURS = ['red', 'blue', 'green'];
const data = write(
  'rows.jsonl',
  COLOURS.map((answer) => JSON.stringify({ question: `Say ${answer}.`, answer })).join('\n'),
);
const task = { name: 'colours', benchmark: 'question_answer', data, maxTokens: 8 };

describeWith(['templates'], 'real chat templates', () => {
  const CLOSED = /<think>\s*<\/think>\s*$/;
  test.each([
    ['qwen3', false, CLOSED, undefined],
    ['qwen3', true, /assistant\n$/, 1024],
    ['smollm3', false, CLOSED, undefined],
    ['smollm3', true, /Reasoning Mode: \/think[^]*assistant\n$/, 1024],
    ['qwen3_5_think', false, CLOSED, undefined],
    ['qwen3_5_think', true, /assistant\n<think>\n$/, 1024],
    ['deepseek_r1_distill', false, /<think>\n$/, 1024],
    ['deepseek_r1_distill_v2', false, /Assistant｜>$/, 1024],
    ['gemma4', false, /model\n$/, undefined],
    ['gemma4', true, /<\|think\|>[^]*model\n$/, 1024],
    ['smollm2', false, /assistant\n$/, undefined],
  ])('%s with thinking %s', async (name, isOn, ending, thoughtTokens) => {
    const source = readFileSync(join(process.env.CHAT_TEMPLATES!, `${name}.jinja`), 'utf8');
    const template = { source, specialTokens: { bos_token: '<s>' } };
    for (const own of [task, { benchmark: 'everyday', data: 'ebbline:everyday/facts', limit: 1 }]) {
      const { items } = await prepared(own, isOn ? { enableThinking: true } : {}, undefined, template);
      expect(items[0].requests[0].context).toMatch(ending);
      expect(items[0].requests[0].thoughtTokens).toBe(thoughtTokens);
    }
  });
});

const tokenizer = await tokenizerOf('tied-bf16');

/** The response of a model that would write `script` and then end. */
function played(script: string, fields: object = {}) {
  const request = {
    kind: 'generation',
    context: 'Q',
    stops: ['\n'],
    maxTokens: 12,
    thoughtTokens: 60,
    reportsCut: true,
    ...fields,
  };
  const tokens = [...tokenizer.encode(script), tokenizer.eosIds[0]];
  const length = tokens.findIndex((_, at) => isFinished(tokenizer, request, tokens.slice(0, at + 1))) + 1;
  return { length, ...generationResponse(tokenizer, request, { truncated: 0 }, tokens.slice(0, length)) };
}

test.each([
  ['<think>\nOne.\nTwo.\n</think>\n\nred\nmore', 'Q'],
  ['\n<think>One.\nTwo.</think>red', 'Q'],
  ['One.\nTwo.\n</think>\n\nred', 'Q<think>\n'],
  ['<|channel>thought\nOne.\nTwo.\n<channel|>red', 'Q'],
  ['[THINK]One.\nTwo.[/THINK]red', 'Q'],
])('the answer in %j follows the thought', (script, context) => {
  const response = played(script, { context, maxTokens: 20 });
  expect(response).toEqual({ length: expect.any(Number), kind: 'generation', thought: 'One.\nTwo.', text: 'red' });
});

test('a thought and its answer each have their own tokens, and a reply without one gets no more', () => {
  fc.assert(
    fc.property(fc.nat(90), fc.nat(20), (thinking, answering) => {
      const [thought, answer] = [`<think>${' the'.repeat(thinking)}</think>`, ' the'.repeat(answering)];
      const response = played(thought + answer);
      if (tokenizer.encode(thought).length > 60)
        expect(response).toMatchObject({ length: 60, text: '', isThoughtCut: true });
      else
        expect([response.text, response.isThoughtCut]).toEqual([
          ' the'.repeat(Math.min(12, answering)).trim(),
          undefined,
        ]);
      expect(played(answer)).toEqual(played(answer, { thoughtTokens: undefined }));
    }),
    { seed: 1 },
  );
});

test('a thought that the model ends without closing leaves no answer, and is not cut off', () => {
  expect(played('<think>It is red.')).toEqual({
    length: expect.any(Number),
    kind: 'generation',
    thought: 'It is red.',
    text: '',
  });
});

test('a real model whose every thought is cut off has no score, and has not forgotten', async () => {
  const stages = ['tied-bf16', 'headless-f32'].map((name) => ({ name, model: copyModel(name) }));
  for (const { model } of stages) write('chat_template.jinja', `${TEMPLATE}<think>`, model);
  const report = await ranHere({
    thoughtTokens: 5,
    stages,
    tasks: [task, { name: 'all', benchmark: 'everyday', limit: 1, maxTokens: 2 }],
  });
  expect(report.result.responses[0][0][0]).toEqual([expect.objectContaining({ text: '', isThoughtCut: true })]);
  expect(report.scores.map(([score]) => score)).toEqual([null, null]);
  expect(checkLimits(report, { maxForgetting: 0 })).toMatchObject({ exitCode: 2, past: [] });
});

test.each([
  ['reasoning_content', TEMPLATE, (thought, answer) => ({ reasoning_content: thought, content: answer })],
  ['reasoning', TEMPLATE, (thought, answer) => ({ reasoning: thought, content: answer })],
  ['marks', TEMPLATE, (thought, answer) => ({ content: `<think>${thought}${answer ? `</think>\n${answer}` : ''}` })],
  [
    'the prompt',
    `${TEMPLATE}<think>`,
    (thought, answer) => ({ content: thought + (answer ? `</think>${answer}` : '') }),
  ],
])('on a server, a thought is known by %s, and one that is cut off is no loss', async (_, template, messageOf) => {
  function change({ choices }, { model, messages, max_tokens: limit }) {
    const [, colour] = /Say (\w+)/.exec(messages?.[0].content) ?? [];
    if (!colour) return;
    const isCut = limit < 40 || (model === 'tuned' && colour === 'blue');
    Object.assign(choices[0], {
      message: messageOf('Not pink.', isCut ? null : colour),
      finish_reason: isCut ? 'length' : 'stop',
    });
  }
  const server = await mockVllm({ models: { base: 'tied-bf16', tuned: 'sharded-f16' }, template, change });
  const report = await ranHere({ enable_thinking: true, thoughtTokens: 32, stages: server.stages, tasks: [task] });
  expect(report.scores).toEqual([[100], [100]]);
  expect(report.result.responses[0][0][0]).toEqual([{ kind: 'generation', text: 'red', thought: 'Not pink.' }]);
  expect(report.gaps).toEqual([
    expect.stringMatching(/cut off before the answer in 1 item at "tuned".*not counted as forgetting/),
  ]);
  const asked = server.requests.findLast(({ body }) => /Say/.test(body.messages?.[0].content)).body;
  expect(asked).toMatchObject({ max_tokens: 40, chat_template_kwargs: { enable_thinking: true } });
});

test('an answer after an empty thought is no thought, where the server takes thoughts out', async () => {
  function change({ choices }, { messages, max_tokens: limit }) {
    if (!choices || !messages) return;
    const [, content] = (limit > 1 && /Say (\w+)/.exec(messages[0].content)) || [];
    Object.assign(choices[0], { message: { content }, finish_reason: content ? 'stop' : 'length' });
  }
  const { stages } = await mockVllm({ models: { base: 'tied-bf16' }, template: `${TEMPLATE}<think>`, change });
  expect((await ranHere({ stages, tasks: [task] })).scores).toEqual([[100]]);
});

const THOUGHT = ' the'.repeat(20);
const colourIn = (body: object): string | undefined => /Say (\w+)/.exec(JSON.stringify(body))?.[1];

test('a reply shows that it opened a thought without room for one', () => {
  expect(played(`<think>${THOUGHT}`, { thoughtTokens: undefined }).opensThought).toBe(true);
  expect(played('red', { thoughtTokens: undefined })).not.toHaveProperty('opensThought');
});

test.each([
  ['its text, as in an older cache', { opensThought: undefined }],
  ['a mark that its text does not show', { text: 'the the' }],
])('a local model that learned to think is asked again, by %s', async (_, change) => {
  const asked: string[] = [];
  function respond(request) {
    const colour = colourIn(request);
    asked.push(`${colour} ${request.thoughtTokens}`);
    const script = colour === 'red' ? colour : `<think>${THOUGHT}</think>${colour}`;
    const response = played(script, { thoughtTokens: undefined, ...request });
    return { ...response, ...(response.opensThought && change) };
  }
  const answer = (requests, onStep) =>
    onStep({ finished: requests.map((request, index) => ({ index, response: respond(request) })), share: 1 });
  const openEngine = async () => ({ device: { kind: 'wasm', detail: '', runtime: '' }, answer, close: async () => {} });
  const [stages, cache] = [[{ name: 'tuned', model: copyModel('tied-bf16') }], scratch()];
  async function run(thoughtTokens: number) {
    const { scores, gaps } = await ranHere({ thoughtTokens, stages, tasks: [task] }, { openEngine }, cache);
    return { scores, gaps, asked: asked.splice(0).sort() };
  }
  const cut = { scores: [[100]], gaps: [expect.stringContaining('cut off before the answer in 2 items')] };
  const twice = (tokens: number) => [`blue ${tokens}`, 'blue undefined', `green ${tokens}`, 'green undefined'];
  expect(await run(10)).toEqual({ ...cut, asked: [...twice(10), 'red undefined'] });
  expect(await run(10)).toEqual({ ...cut, asked: [] });
  expect(await run(40)).toEqual({ scores: [[100]], gaps: [], asked: twice(40) });
  expect(await run(40)).toEqual({ scores: [[100]], gaps: [], asked: [] });
});

test('on a server that does not show its prompt, a test reply shows that the template opens a thought', async () => {
  const script = (body) => `${body.model === 'tuned' ? `${THOUGHT}</think>\n\n` : ''}${colourIn(body) ?? 'Nile'}`;
  const [models, owners] = [
    { base: 'tied-bf16', tuned: 'sharded-f16' },
    { base: 'sglang', tuned: 'sglang' },
  ];
  const { stages, settings } = await mockVllm({ models, owners, template: TEMPLATE, script });
  const { scores, warnings } = await ranHere({ stages, tasks: [task] });
  expect(scores).toEqual([[100], [100]]);
  expect(warnings.join()).not.toContain('did not end its reply');
  settings.script = undefined;
  settings.change = ({ choices }) => void (choices && (choices[0].finish_reason = 'length'));
  expect((await ranHere({ stages, tasks: [task] })).warnings.join()).toContain('did not end its reply');
});

test.each([true, false])('with chat %s, vLLM keeps the marks, and the answer has no special token', async (chat) => {
  const script = (body) =>
    colourIn(body) && `<|channel>thought\n${THOUGHT}<channel|><|endoftext|>${colourIn(body)} <b>`;
  const marks = ['<|channel>', '<channel|>'];
  const { stages } = await mockVllm({ models: { base: 'tied-bf16' }, template: TEMPLATE, script, marks });
  const { result } = await ranHere({ chat, stages, tasks: [{ ...task, maxTokens: 20 }] });
  expect(result.responses[0][0][0]).toEqual([{ kind: 'generation', text: 'red <b>', thought: THOUGHT.trim() }]);
});

test('a vLLM that refuses to keep special tokens is not asked to', async () => {
  const change = (_, body) => (body.skip_special_tokens === false ? { error: { code: 400 } } : undefined);
  const { stages } = await mockVllm({ models: { base: 'tied-bf16' }, template: TEMPLATE, script: colourIn, change });
  expect((await ranHere({ stages, tasks: [task] })).scores).toEqual([[100]]);
});
