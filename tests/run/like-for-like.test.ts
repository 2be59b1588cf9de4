/** Only the weights may open a gap between stages: not a tokenizer that was saved again, a start token or a template. */
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { browseItems } from '../../src/result/items/browse';
import { checkResult } from '../../src/result/result';
import { itemScores } from '../../src/result/scores';
import { requestsTo } from '../../src/tasks/record';
import { copyModel, modelPath } from '../support/models/checkpoints';
import { FIXTURES, scratch } from '../support/paths';
import { ranHere } from '../support/results/results';
import { readJson, write } from '../support/studies';

const lines = (...rows: object[]) => rows.map((row) => JSON.stringify(row)).join('\n');
const TEXT = { name: 'text', benchmark: 'perplexity', data: join(FIXTURES, 'rows/passages.jsonl'), window: 32 };
const QUIZ = { name: 'quiz', benchmark: 'multiple_choice', data: join(FIXTURES, 'rows/quiz.jsonl'), limit: 3 };
const ASKED = {
  name: 'asked',
  benchmark: 'question_answer',
  data: write('q.jsonl', lines({ question: 'Where does the ferry go?', answer: 'island' })),
  maxTokens: 6,
};

function edited(edits: Record<string, (json) => void>, template?: string, model = 'tied-bf16') {
  const folder = copyModel(model);
  for (const [name, edit] of Object.entries(edits)) {
    const json = readJson(join(folder, name));
    edit(json);
    write(name, json, folder);
  }
  if (template) write('chat_template.jinja', template, folder);
  return folder;
}

const ran = (models: string[], tasks: object[], change = {}, cache?: string) =>
  ranHere({ stages: models.map((model, stage) => ({ name: `s${stage}`, model })), tasks, ...change }, {}, cache);

const BASE = modelPath('tied-bf16');
const special = (id: number, content: string) => ({ id, content, special: true, normalized: false });
const splitsAtE = (json) => {
  const step = { type: 'Split', pattern: { String: 'e' }, behavior: 'Isolated', invert: false };
  json.pre_tokenizer = { type: 'Sequence', pretokenizers: [step, json.pre_tokenizer] };
  json.model.merges = json.model.merges.map((pair) => pair.join(' '));
};

describe('a tokenizer that was saved again', () => {
  test('changes no likelihood, still makes the replies, and is shown', async () => {
    const [resaved, cache] = [edited({ 'tokenizer.json': splitsAtE }), scratch()];
    // Its own responses are stored first, and must not be taken for those on the base's tokens.
    const alone = await ran([resaved], [TEXT, QUIZ, ASKED], {}, cache);
    const { result, warnings } = await ran([BASE, resaved], [TEXT, QUIZ, ASKED], {}, cache);
    const [[base, tuned], [own]] = [result.responses, alone.result.responses];
    expect(tuned.slice(0, 2)).toEqual(base.slice(0, 2));
    expect(own[0]).not.toEqual(base[0]);
    expect(tuned[2]).toEqual(own[2]);
    expect(tuned[2]).not.toEqual(base[2]);
    const [, saved, shared] = /saved with "s1" splits a text as "(.*?)", where .* gives "(.*?)"\./.exec(
      warnings.join(),
    );
    expect(saved).not.toBe(shared);
    expect(saved.replaceAll('|', '')).toBe(shared.replaceAll('|', ''));
  });

  test('keeps its added tokens', async () => {
    const resaved = edited({
      'tokenizer.json': (json) => (splitsAtE(json), json.added_tokens.push(special(400, '<tool>'))),
    });
    const data = write('t.jsonl', lines({ text: 'the ferry' }, { text: 'the ferry<tool>' }));
    const { result } = await ran([BASE, resaved], [{ ...TEXT, data }]);
    const [base, tuned] = itemScores(result).map(([cell]) => cell.map(({ tokens }) => tokens));
    expect(tuned).toEqual([base[0], base[0] + 1]);
    expect(base[1]).toBeGreaterThan(tuned[1]);
  });

  test('without its start token scores choices after that of the base', async () => {
    const resaved = edited({ 'tokenizer.json': (json) => (json.post_processor = null) }, undefined, 'sharded-f16');
    const { result, warnings } = await ran([modelPath('sharded-f16'), resaved], [QUIZ]);
    expect(result.responses[1]).toEqual(result.responses[0]);
    expect(warnings.join()).toContain('puts no token before a text, where the earlier one puts <s>');
  });

  test('with other merges is another tokenizer, and keeps its own tokens', async () => {
    const other = edited({ 'tokenizer.json': (json) => json.model.merges.splice(20) });
    const [alone, beside] = [await ran([other], [TEXT]), await ran([BASE, other], [TEXT])];
    expect(beside.result.responses[1]).toEqual(alone.result.responses[0]);
    expect(beside.tokensDiffer).toEqual([true]);
  });
});

test("every stage starts a document with the first stage's token", async () => {
  const instruct = edited({
    'tokenizer.json': (json) => json.added_tokens.push(special(400, '<|im_start|>')),
    'tokenizer_config.json': (json) => (json.bos_token = '<|im_start|>'),
  });
  const { result, scores, warnings } = await ran([BASE, instruct], [TEXT]);
  expect(scores[1]).toEqual(scores[0]);
  expect((await ran([instruct], [TEXT])).scores[0]).not.toEqual(scores[0]);
  expect(result.provenance.stages.map(({ prefixToken }) => prefixToken)).toEqual(['<|endoftext|>', '<|endoftext|>']);
  expect(warnings.join()).not.toContain('different tokens');
});

describe('chat templates', () => {
  const template = (tag: string) => `{% for m in messages %}[${tag}]{{ m.content }}{% endfor %}`;
  const [a, b] = ['a', 'b'].map((tag) => edited({}, template(tag)));
  const QUESTION = 'Where does the ferry go?';
  const PLAIN = `Question: ${QUESTION}\nAnswer:`;
  const promptsOf = ({ result }, task = 0) =>
    result.study.stages.map((_, stage) => requestsTo(result.tasks[task], stage, 0)[0].context);

  test('each stage is asked in its own, which the report says and the result keeps', async () => {
    const run = await ran([a, b, BASE], [ASKED]);
    const result = checkResult(JSON.parse(JSON.stringify(run.result)), 'result');
    expect(promptsOf({ result })).toEqual([`[a]${QUESTION}`, `[b]${QUESTION}`, `[b]${QUESTION}`]);
    expect(result.responses[1]).toEqual((await ran([b], [ASKED])).result.responses[0]);
    expect(result.responses[1]).not.toEqual(result.responses[0]);
    expect(run.warnings.join()).toMatch(/The chat templates differ.*"s0" in .* "s1" and "s2" in .*"asked"/);
    const query = { task: 0, from: 0, to: 1, filter: 'all', search: '', page: 0 };
    const scores = itemScores(result).map(([cell]) => cell);
    expect(browseItems(result, scores, query).items[0].prompts).toEqual([`[a]${QUESTION}`, `[b]${QUESTION}`]);
  });

  test('one that is cut off costs only its own stage, and only where it is needed', async () => {
    const cut = edited({}, template('b').slice(0, -9));
    const { stages, scores } = await ran([a, cut], [ASKED]);
    expect([stages[1].fault, scores.flat()]).toEqual([
      expect.stringMatching(/^Stage "s1": its chat template/),
      [0, null],
    ]);
    expect((await ran([a, cut], [QUIZ])).stages[1].fault).toBeUndefined();
    await expect(ran([cut], [ASKED])).rejects.toThrow('Stage "s0": its chat template cannot be read');
  });

  test('two that give the same prompts are not said to differ', async () => {
    const { result, warnings } = await ran([a, edited({}, `{# saved again #}${template('a')}`)], [ASKED]);
    expect(result.tasks[0].otherPrompts).toBeUndefined();
    expect(warnings.join()).not.toContain('templates differ');
  });

  test.each([
    [undefined, [PLAIN, `[a]${QUESTION}`]],
    [true, [`[a]${QUESTION}`, `[a]${QUESTION}`]],
    [false, [PLAIN, PLAIN]],
  ])('with "chat": %s, a base with none and a chat model are asked %j', async (chat, prompts) => {
    expect(promptsOf(await ran([BASE, a], [ASKED], { chat }))).toEqual(prompts);
  });

  test('published benchmarks and choices stay plain by default', async () => {
    const sums = { name: 'sums', benchmark: 'gsm8k', data: join(FIXTURES, 'rows/sums.jsonl'), shots: 0, maxTokens: 1 };
    const run = await ran([a], [sums, QUIZ]);
    for (const task of [0, 1]) expect(promptsOf(run, task)[0]).toMatch(/^Question: /);
  });
});

test('default windows and answers fit the shortest context of all stages', async () => {
  const sums = { name: 'sums', benchmark: 'gsm8k', data: join(FIXTURES, 'rows/sums.jsonl'), shots: 0, limit: 1 };
  const models = [BASE, modelPath('headless-f32')];
  const { result } = await ran(models, [{ ...TEXT, window: undefined }, sums]);
  expect(result.tasks.map(({ items }) => items[0].requests[0])).toMatchObject([{ window: 96 }, { maxTokens: 48 }]);
  expect(result.responses.map(([cell]) => [cell])).toEqual(
    (await ran(models, [{ ...TEXT, window: 96 }])).result.responses,
  );
});
