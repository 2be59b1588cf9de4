/** A repair is fitted, chosen and confirmed on three sets. If they shared a template, it would confirm itself. */
import { expect, test } from 'vitest';
import suite from '../../src/data/everyday/everyday.json';
import { generalFile } from '../../src/data/general/general';
import general from '../../src/data/general/general.json';
import { passages } from '../../src/data/passages/passages.json';
import { prepared } from '../support/tasks';

const PARTS = ['fit', 'choose'] as const;

/** Case and punctuation are dropped, and every number is the same word. */
const wordsOf = (text: string) =>
  text
    .toLowerCase()
    .replace(/\d+([.,:]\d+)*/g, '0')
    .match(/[\p{L}\d']+/gu) ?? [];

function runsOf(text: string, length: number) {
  const words = wordsOf(text);
  return words.slice(length - 1).map((_, start) => words.slice(start, start + length).join(' '));
}

/** A template shows in a run of four words, or in an opening of three. Two are enough if either is long. */
function templateMarks(text: string) {
  const words = wordsOf(text);
  const opening = words.slice(0, 2).some((word) => word.length >= 5) ? 2 : 3;
  return [`^${words.slice(0, opening).join(' ')}`, ...runsOf(text, 4)];
}

const proseMarks = (text: string) => runsOf(text, 5);

function shared(ours: string[], theirs: string[], marksOf: (text: string) => string[]) {
  const taken = new Set(theirs.flatMap(marksOf));
  return ours.flatMap((text) => marksOf(text).flatMap((mark) => (taken.has(mark) ? `${mark} (${text})` : [])));
}

/** The question, the system prompt, the text to read and each earlier turn are compared on their own. */
const piecesOf = (prompt): string[] => (typeof prompt === 'string' ? [prompt] : Object.values(prompt).flat(2));

const prompts = {
  fit: general.fit.prompts.flatMap(piecesOf),
  choose: general.choose.prompts.flatMap(piecesOf),
  suite: Object.values(suite.abilities)
    .flatMap(({ groups }) => groups)
    .flatMap(({ system, earlier = [], text, items }) => [system, ...earlier, text, ...items.map((i) => [i].flat()[0])])
    .filter(Boolean),
};
const everything = {
  fit: [...prompts.fit, ...general.fit.texts],
  choose: [...prompts.choose, ...general.choose.texts],
  suite: [...prompts.suite, ...passages.flatMap(({ en, de, bg }) => [en, de, bg])],
};

test.each([
  ['fit', 'suite'],
  ['choose', 'suite'],
  ['choose', 'fit'],
])('%s shares no template and no run of five words with %s', (ours, theirs) => {
  expect([
    ...shared(prompts[ours], prompts[theirs], templateMarks),
    ...shared(everything[ours], everything[theirs], proseMarks),
  ]).toEqual([]);
});

test.each([
  'Who wrote Moby Dick?',
  'what is 314 + 15',
  'Is a trout a fish or a bird?',
  'Convert this to JSON: lake is Como, depth is great',
  'Now write a Python function triple(x) that returns three times x.',
  'You can call the function ring(person), which rings someone.',
  'My hamster is called Nib. He is a dwarf, he is 2 years old, and he loves seeds.',
  'Warum ist das Gras grün?',
  'Разкажи ми за конете.',
])('the rule catches "%s", a suite item with other words in its slots', (copy) => {
  expect(prompts.suite).not.toContain(copy);
  expect(shared([copy], prompts.suite, templateMarks)).not.toEqual([]);
});

test('the rule catches a text that borrows from a passage', () => {
  const copy = 'Our kiosk on the corner opens at noon.';
  expect(shared([copy], everything.suite, proseMarks)).toEqual([`on the corner opens at (${copy})`]);
});

const template = {
  source: '{% for m in messages %}<{{ m.role }}>{{ m.content }}{% endfor %}<assistant>',
  specialTokens: {},
};

test.each([
  ['fit', 'prompts', 'drift', 96],
  ['choose', 'prompts', 'drift', 24],
  ['fit', 'texts', 'perplexity', 96],
  ['choose', 'texts', 'perplexity', 12],
] as const)('every row of the %s %s reaches the model through %s', async (part, kind, benchmark, count) => {
  const file = await generalFile(part, kind);
  const task = { benchmark, data: 'general.json' };
  const { items } = await prepared(task, { limit: count + 1 }, { file: async () => file }, template);
  const asked = items.map(({ requests: [request] }) => request.text ?? request.context);
  expect([asked.length, new Set(asked).size]).toEqual([count, count]);
  const isAsked = (row) => asked.some((text) => piecesOf(row).every((piece) => text.includes(piece)));
  expect(general[part][kind].filter((row) => !isAsked(row))).toEqual([]);
  expect(file.label).toContain('model-written');
});

test.each(PARTS)('the texts of %s have 45 to 70 words', (part) => {
  const lengths = general[part].texts.map((text) => text.split(/\s+/).length);
  expect(lengths.filter((length) => length < 45 || length > 70)).toEqual([]);
});

test('every 32 prompts of the fit part have a system prompt, a text to read and an earlier turn', () => {
  for (let start = 0; start < general.fit.prompts.length; start += 32) {
    const rows = general.fit.prompts.slice(start, start + 32).filter((row) => typeof row !== 'string');
    expect(new Set(rows.flatMap(Object.keys))).toEqual(new Set(['question', 'system', 'context', 'history']));
  }
});
