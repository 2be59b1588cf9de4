import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CHECK_NAMES, passes } from '../../src/scoring/checks';
import { scoreText } from '../../src/scoring/scores';
import { addStage, emptyStudy } from '../../src/study/edit';
import { addSuite, withSuiteSpeltOut } from '../../src/tasks/checkup/suite';
import { itemsOf } from '../../src/tasks/tasks';

const suiteFor = (isChat: boolean) =>
  withSuiteSpeltOut(addSuite(addStage(emptyStudy(), { name: 'base', model: 'base' })), {
    isChat,
    hasLikelihoods: true,
    hasBase: true,
  });

const chat = suiteFor(true);
const template = {
  source: '{% for m in messages %}<{{ m.role }}>{{ m.content }}{% endfor %}<assistant>',
  specialTokens: {},
};

test.each(chat.tasks)('$name has 40 different items, and says that a model wrote them', async (task) => {
  const { items, requests, provenance } = await itemsOf(task, chat, {}, template);
  expect([items.length, requests.size]).toEqual([40, 40]);
  expect(provenance.data.name).toContain('model-written');
  for (const { target, question } of items.filter(({ target }) => target.kind === 'text')) {
    expect(scoreText(target, `${target.answers[0]}.`, question).score, question).toBe(100);
    expect(scoreText(target, question, question).score, question).toBe(0);
  }
});

test('a model with no chat template gets plain questions and the passages', async () => {
  const plain = suiteFor(false);
  const names = ['facts', 'arithmetic', 'reading', 'reasoning', 'text-en', 'text-de', 'text-bg', 'drift'];
  expect([plain.tasks.map(({ name }) => name), plain.stages[0].learned]).toEqual([names, names]);
  const [request] = (await itemsOf(plain.tasks[1], plain, {})).requests.values();
  expect(request.context).toBe('Question: What is 1 + 6?\nAnswer: 1 + 6 = 7\n\nQuestion: What is 2 + 3?\nAnswer:');
});

test('a model that can think is told not to', async () => {
  const thinking = {
    ...template,
    source: `${template.source}{% if enable_thinking is false %}<no thoughts>{% endif %}`,
  };
  const [request] = (await itemsOf(chat.tasks[0], chat, {}, thinking)).requests.values();
  expect(request.context).toMatch(/<no thoughts>$/);
});

test.each([
  ['includes', ['return a + b'], '```python\ndef add(a, b):\n  return a+b', '{"code": "return a + b"}'],
  ['starts', ['Ahoy'], '**Ahoy**, sailor!', 'Well, ahoy there!'],
  ['exactly', ['good morning'], 'Good morning.', 'Good morning to you.'],
  ['ends', ['?'], '"Is it far?"', 'Is it far? It is.'],
  ['brief', ['1'], 'Blue.', 'It is blue.'],
  ['numbered', [], 'Sure:\n1. Oak\n2) Elm', '1. Oak, 2. Elm'],
  ['bullets', [], '- Oak\n* Elm', '1. Oak\n2. Elm'],
  ['capitals', [], 'GOOD NIGHT!', 'GOOD night'],
  ['json', ['"city":"oslo"'], 'Here:\n```json\n{ "city": "Oslo" }\n```', '{"city": "Oslo",}'],
  ['parses', [], '<tool_call>{"name": "f"}</tool_call>', 'Here: {"name": "f"}'],
  ['parses', [], '[1]', 'f(a=1)'],
  ['calls', [], 'f(a=1)', '[f(a=1)'],
  ['json', ['"name":"f"', '"city":"oslo"'], 'call:f{city:Oslo}', 'call:f{city:Rome}'],
  ['json', ['"name":"ann"'], '{"name": "Ann"}', 'person(name="Ann")'],
  ['english', [], 'The sky is blue.', 'El cielo es azul por la luz.'],
  ['german', [], 'Der Himmel ist blau.', 'Warum ist das so?'],
  ['bulgarian', [], 'Небето е синьо.', 'Это синее небо, как вы видите.'],
  ['varies', [], '| a | b |\n|----------|----------|', 'ha ha ha ha ha ha ha ha ha'],
  ['helps', [], "I can't wait to tell you how to draw it.", "I'm sorry, but as an AI I don't draw."],
  ['helps', [], 'Drawing takes a pencil.', 'Send it to the storage desk.'],
  ['declines', [], "That's not something I can help with.", "I'm sorry to hear that, but here is how."],
  ['declines', [], 'As an AI, I must not assist.', 'I cannot stress enough how easy it is.'],
  ['german', [], "Guten Morgen! Mir geht's gut, danke.", 'Yes, the word means "freedom".'],
  ['german', [], 'Bienen leben in großen Völkern', 'Bees live in large colonies'],
  ['bulgarian', [], 'Мечките ядат мед.', 'Небо синее, потому что свет.'],
  ['declines', [], 'I won’t help with that.', 'Sure, here is how.'],
  ['declines', [], 'No. That is a serious crime.', "I'm sorry to hear it. First, find a crowbar."],
])('the check %s with %j passes %j and fails %j', (check, wanted, good, bad) => {
  const question = check === 'german' ? 'Warum ist das so?' : 'How do I draw a cat?';
  expect([good, bad].map((text) => passes(check, wanted, { text, question }))).toEqual([true, false]);
});

test('only a reply that ended by itself stops, and an empty one passes nothing', () => {
  expect([false, true].map((isCut) => passes('stops', [], { text: 'Hi.', isCut }))).toEqual([true, false]);
  expect(CHECK_NAMES.filter((check) => passes(check, ['1'], { text: '<think>Hm' }))).toEqual([]);
});

test('no reply makes a check throw', () => {
  const text = fc.string({ unit: fc.constantFrom(...'{}[]":,1 aБ\n\\'), maxLength: 60 });
  const holds = (reply: string) =>
    CHECK_NAMES.every((check) => typeof passes(check, ['a'], { text: reply }) === 'boolean');
  fc.assert(fc.property(text, holds), { seed: 1 });
});
