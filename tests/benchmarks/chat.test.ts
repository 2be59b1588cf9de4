import { afterEach, expect, test, vi } from 'vitest';
import { compileTemplate } from '../../src/benchmarks/chat-template';
import { write } from '../support/studies';
import { prepared } from '../support/tasks';

afterEach(() => vi.useRealTimers());

const TURNS = '{% for m in messages %}<{{ m.role }}>{{ m.content }}{% endfor %}';
const render = (source: string, tools?: object[]) =>
  compileTemplate({ source, specialTokens: {} })([{ role: 'user', content: 'Hi' }], { tools });

// The expected texts are those of transformers' apply_chat_template and of Python's strftime.
test('a template gets tools and documents as transformers gives them', () => {
  const source =
    '  {% if tools is not none %}TOOLS {{ tools | tojson }}{% endif %}\n' +
    `{% if documents is defined and documents is none %}no documents\n{% endif %}${TURNS}`;
  expect(render(source)).toBe('no documents\n<user>Hi');
  expect(render(source, [{ name: 'f' }])).toBe('TOOLS [{"name": "f"}]no documents\n<user>Hi');
});

test("a template that prints each tool, as SmolLM3's does, gets Python's text of it", () => {
  const tool = { name: "it's", about: '"\u00e9" \'x\'\\\n\u00a0\u200b\ud83d\ude00', n: [1, 2.5, null, true, {}] };
  expect(render('{% for tool in tools[:] %}{{ "" ~ (tool | string) }}{% endfor %}', [tool])).toBe(
    "{'name': \"it's\", 'about': '\"é\" \\'x\\'\\\\\\n\\xa0\\u200b😀', 'n': [1, 2.5, None, True, {}]}",
  );
});

test.each(['2026-01-01', '2031-12-24'])('on %s a template gets the one fixed date', (today) => {
  vi.useFakeTimers({ now: new Date(today) });
  const source = '{% macro day(format) %}{{ strftime_now(format) }}{% endmacro %}';
  expect(render(`${source}{{ day("%d %b %Y|%B %-d, %y|%A %-m %H:%M:%S %%") }}`)).toBe(
    '26 Jul 2024|July 26, 24|Friday 7 00:00:00 %',
  );
});

const conversation = (...turns: string[]) => ({
  messages: turns.map((turn) => ({ role: turn.split(':')[0], content: turn.split(':')[1] })),
});

async function promptsOf(rows: object[], source: string, task = {}, study = {}) {
  const data = write('rows.jsonl', rows.map((row) => JSON.stringify(row)).join('\n'));
  const { items } = await prepared({ benchmark: 'question_answer', data, ...task }, study, undefined, {
    source,
    specialTokens: {},
  });
  return items.map(({ requests }) => requests[0].context);
}

const ROWS = [
  conversation('system:Be brief.', 'user:A metal?', 'assistant:Iron', 'user:Its symbol?', 'assistant:Fe'),
  conversation('user:A gas?', 'assistant:Neon'),
];

test("a row's system message opens the chat, its shots follow, and then its earlier turns", async () => {
  expect(await promptsOf(ROWS, TURNS, { shots: 1 })).toEqual([
    '<system>Be brief.<user>A gas?<assistant>Neon<user>A metal?<assistant>Iron<user>Its symbol?',
    '<user>A metal?<assistant>Iron<user>Its symbol?<assistant>Fe<user>A gas?',
  ]);
});

test.each([
  ['refuses', `{% if messages[0].role == 'system' %}{{ raise_exception('No.') }}{% endif %}${TURNS}`],
  ['drops', "{% for m in messages if m.role != 'system' %}<{{ m.role }}>{{ m.content }}{% endfor %}"],
])('where a template %s the system message, the user says it', async (_, source) => {
  expect((await promptsOf(ROWS, source))[0]).toBe('<user>Be brief.\n\nA metal?<assistant>Iron<user>Its symbol?');
});

test('an instruction beside a conversation is asked, and so is an input that is a word of the prompt', async () => {
  const rows = [
    { ...ROWS[1], instruction: 'Answer in French' },
    { prompt: 'Is it a noun or a verb?', input: 'verb', answer: 'noun' },
    { prompt: 'Word: verb\nIs it a noun?', input: 'verb', answer: 'yes' },
  ];
  expect(await promptsOf(rows, TURNS)).toEqual([
    '<user>Answer in French\n\nA gas?',
    '<user>verb\n\nIs it a noun or a verb?',
    '<user>Word: verb\nIs it a noun?',
  ]);
});

test('a plain prompt with its completion goes into the template only if the study says so', async () => {
  const rows = [{ prompt: 'Cold is not', completion: ' hot' }];
  expect(await promptsOf(rows, TURNS)).toEqual(['Cold is not']);
  expect(await promptsOf(rows, TURNS, {}, { chat: true })).toEqual(['<user>Cold is not']);
});
