import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { blobFile } from '../../src/data/files';
import { jsonText, parseExactly } from '../../src/common/exact-json';
import { reportFilesAmong } from '../../src/imports/files';
import { guessTask } from '../../src/tasks/guess-task';
import { studyOfOutputs } from '../../src/tasks/outputs/folder';
import { allEntries, fileData } from '../../src/tasks/data';
import { FIXTURES } from '../support/paths';
import { jsonLines } from '../support/results/predictions';
import { write } from '../support/studies';
import { sourcesAt } from '../support/tasks';

const fixture = (name: string) => join(FIXTURES, 'own-rows', name);
const lines = (...rows: object[]) => write('rows.jsonl', jsonLines(rows));

async function entries(data: string, benchmark: string, isChat: boolean) {
  const task = { name: 't', benchmark, data };
  return allEntries(await fileData(data, { task, sources: sourcesAt(), isChat }));
}

/** Each row's request, with its target and what goes before it in a chat. */
async function read(data: string, isChat = false, benchmark = 'question_answer') {
  return (await entries(data, benchmark, isChat)).map(({ example }) => ({
    ...example.requests[0],
    ...example.target,
    ...example,
  }));
}
const quiz = (data: string, isChat = false) => read(data, isChat, 'multiple_choice');

const [user, assistant, system] = ['user', 'assistant', 'system'].map((role) => (content: unknown) => ({
  role,
  content,
}));
const ALPACA = 'Below is an instruction that describes a task';
const RESPOND = '. Write a response that appropriately completes the request.\n\n';

describe('the files that people train with', () => {
  test.each([
    [
      'messages.jsonl',
      [
        'Reply with one word.\n\nQuestion: What colour is a ripe lemon?\nAnswer:',
        'Question: Name a metal.\nAnswer: Iron.\n\nQuestion: Its symbol?\nAnswer:',
      ],
      [
        [system('Reply with one word.'), 'What colour is a ripe lemon?'],
        [user('Name a metal.'), assistant('Iron.'), 'Its symbol?'],
      ],
      ['yellow', 'Fe'],
    ],
    [
      'sharegpt.jsonl',
      ['Question: How many legs has a spider?\nAnswer:', 'Be brief.\n\nQuestion: What do bees make?\nAnswer:'],
      [['How many legs has a spider?'], [system('Be brief.'), 'What do bees make?']],
      ['Eight.', 'Honey.'],
    ],
    [
      'alpaca.json',
      [
        `${ALPACA}, paired with an input that provides further context${RESPOND}### Instruction:\nGive the plural.\n\n### Input:\ngoose\n\n### Response:\n`,
        `${ALPACA}${RESPOND}### Instruction:\nName the day after Monday.\n\n### Response:\n`,
      ],
      [['Give the plural.\n\ngoose'], ['Name the day after Monday.']],
      ['geese', 'Tuesday'],
    ],
    [
      'prompt-completion.jsonl',
      ['The opposite of cold is', 'Three times three is'],
      [['The opposite of cold is'], ['Three times three is']],
      ['hot', 'nine'],
    ],
    [
      'context.jsonl',
      [
        'CREATE TABLE boats (name TEXT, berth INT)\n\nQuestion: Which boats lie in berth 4?\nAnswer:',
        'CREATE TABLE boats (title TEXT, place INT)\n\nQuestion: Which boats lie in berth 4?\nAnswer:',
      ],
      [
        ['CREATE TABLE boats (name TEXT, berth INT)\n\nWhich boats lie in berth 4?'],
        ['CREATE TABLE boats (title TEXT, place INT)\n\nWhich boats lie in berth 4?'],
      ],
      ['SELECT name FROM boats WHERE berth = 4', 'SELECT title FROM boats WHERE place = 4'],
    ],
    [
      'system.csv',
      [
        'Answer in German.\n\nQuestion: What is a dog called?\nAnswer:',
        'Answer in French.\n\nQuestion: What is a dog called?\nAnswer:',
      ],
      [
        [system('Answer in German.'), 'What is a dog called?'],
        [system('Answer in French.'), 'What is a dog called?'],
      ],
      ['Hund', 'chien'],
    ],
  ])('%s is asked as a trainer renders it', async (name, prompts, conversations, answers) => {
    const [plain, chat] = [await read(fixture(name)), await read(fixture(name), true)];
    expect(plain.map(({ context }) => context)).toEqual(prompts);
    expect(chat.map(({ turns = [], context }) => [...turns, context])).toEqual(conversations);
    expect(plain.map((item) => item.answers)).toEqual(answers.map((answer) => [answer]));
    expect(chat.map(({ target, question }) => [target, question])).toEqual(
      plain.map(({ target, question }) => [target, question]),
    );
    expect(plain.map(({ isVerbatim }) => isVerbatim ?? false)).toEqual(answers.map(() => name.startsWith('prompt')));
  });

  test('a prompt and its completion keep their spaces, also as a shot', async () => {
    const [item] = await read(lines({ prompt: 'Q: 2 + 2\nA: ', completion: '\n4' }));
    expect(item).toMatchObject({ context: 'Q: 2 + 2\nA: ', stops: [], answers: ['4'] });
    expect(item.solved).toEqual({ prompt: 'Q: 2 + 2\nA: ', gap: '', answer: '\n4' });
  });

  const asked = { turns: [system('S')], context: 'Q', answers: ['A'] };
  test.each([
    ["TRL's prompt and completion", { prompt: [system('S'), user('Q')], completion: [assistant('A')] }],
    ["DPO's prompt and chosen", { prompt: [system('S'), user('Q')], chosen: [assistant('A')], rejected: [] }],
    ['a whole chosen conversation', { prompt: 'Q', chosen: [system('S'), user('Q'), assistant('A')] }],
    ["GRPO's prompt and answer", { prompt: [system('S'), user('Q')], answer: 'A' }],
    [
      'parts',
      { messages: [system('S'), user([{ type: 'text', text: 'Q' }]), assistant([{ type: 'text', text: 'A' }])] },
    ],
    ['an empty system turn', { system: 'S', messages: [system(null), user('Q'), assistant('A')] }],
    ['a system column', { system: 'S', messages: [user('Q'), assistant('A')] }],
    ['a last turn that has no answer', { messages: [system('S'), user('Q'), assistant('A'), user('Thanks')] }],
    ["OpenOrca's columns", { system_prompt: 'S', question: 'Q', response: 'A' }],
    ["Alpaca's rendered text", { system: 'S', instruction: 'Q', input: null, output: 'A', text: '### Q ### A' }],
    ["a model's attempt beside the answer", { system: 'S', question: 'Q', reference: 'A', response: 'B' }],
    ["SQuAD's answers", { system: 'S', question: 'Q', answers: { text: ['A'], answer_start: [0] } }],
  ])('%s', async (_, row) => {
    const [item] = await read(lines(row), true);
    expect(item).toMatchObject(asked);
    expect(item.isVerbatim).toBeUndefined();
  });

  test('messages in a CSV cell, as pandas writes them', async () => {
    const cell = "[{'role': 'user', 'content': 'None?', 'name': None}, {'role': 'assistant', 'content': 'True'}]";
    expect(await read(write('m.csv', `id,messages\n1,"${cell}"`), true)).toMatchObject([
      { context: 'None?', answers: ['True'] },
    ]);
  });

  test('tools reach the template, and a call is the JSON to write', async () => {
    const tools = [{ type: 'function', function: { name: 'rain' } }];
    const call = (city: string) => ({
      ...assistant(null),
      tool_calls: [{ type: 'function', function: { name: 'rain', arguments: JSON.stringify({ city }) } }],
    });
    const earlier = [user('Oslo?'), call('Oslo'), { role: 'tool', content: 'yes' }, assistant('Yes.')];
    const data = lines({ tools, messages: [...earlier, user('Rome?'), call('Rome')] });
    expect(await read(data, true)).toMatchObject([
      {
        tools,
        turns: earlier.with(1, { ...call('Oslo'), content: '' }),
        context: 'Rome?',
        answers: ['{"name": "rain", "arguments": {"city": "Rome"}}'],
      },
    ]);
    expect((await read(data))[0].context).toBe(
      'Tools: [{"type": "function", "function": {"name": "rain"}}]\n\nQuestion: Oslo?\n' +
        'Answer: {"name": "rain", "arguments": {"city": "Oslo"}}\n\nyes\n\nAnswer: Yes.\n\nQuestion: Rome?\nAnswer:',
    );
  });

  test.each([
    [{ question: 'Q', answer: ['a', 'b'] }, ['a', 'b']],
    [{ messages: [user('Q'), assistant('["a", "b"]')] }, ['["a", "b"]']],
    [{ instruction: 'Q', output: ['a', 'b'] }, ['["a", "b"]']],
    [{ question: 'Q', answer: { Item: 'lamp' } }, ['{"Item": "lamp"}']],
    [{ question: 'Q', answer: '[{"a":1}]' }, ['[{"a":1}]']],
  ])('only a column of answers lists several: %j', async (row, answers) => {
    expect((await read(lines(row)))[0].answers).toEqual(answers);
  });

  test.each([
    [{ messages: [user('Q')] }, '"messages" has no turn of the user that the assistant answers'],
    [{ messages: [user('Q'), assistant(' ')] }, "the assistant's last answer is empty"],
    [{ messages: [{ role: 'narrator', content: 'Q' }] }, 'turn 1 of "messages" has the role "narrator"'],
    [{ messages: [user([{ type: 'image' }]), assistant('A')] }, 'turn 1 of "messages" has a part of the type "image"'],
    [{ messages: 'Hello' }, '"messages" cannot be read'],
    [{ instruction: 'Q', output: 'A', response: 'B' }, '"output" and "response" may each hold the right answer'],
    [{ question: '', input: 'goose', answer: 'A' }, '"question" is missing or empty'],
    [{ instruction: 'Q', output: '' }, '"output" is missing or empty'],
  ])('%j is refused with its place', async (row, message) => {
    await expect(read(lines(row))).rejects.toThrow(`rows.jsonl, line 1: ${message}`);
  });

  test("KTO's bad completions are no references", async () => {
    const data = lines(...[true, false].map((label) => ({ prompt: 'Q', completion: 'A', label })));
    expect((await entries(data, 'question_answer', false)).map((entry) => 'fault' in entry)).toEqual([false, true]);
  });
});

describe('no column that changes the question is dropped', () => {
  const columns = ['context', 'input', 'system', 'passage', 'instruction', 'text', 'prompt', 'schema', 'system_prompt'];
  test.each(columns)('%s', async (column) => {
    const row = { [column]: 'The sky is green.', question: 'Sky?', answer: 'green' };
    const prompt = 'The sky is green.\n\nQuestion: Sky?\nAnswer:';
    const choices = lines({ ...row, choices: ['blue', 'green'] });
    expect([(await read(lines(row)))[0].context, (await quiz(choices))[0].context]).toEqual([prompt, prompt]);
    for (const [{ turns = [], context }] of [await read(lines(row), true), await quiz(choices, true)]) {
      expect([...turns.map(({ content }) => content), context].join('\n\n')).toMatch(/^The sky is green.\n\n.*Sky/);
    }
  });

  test('choices are shown with a question that is answered in words', async () => {
    expect(await read(fixture('options.jsonl'), true)).toMatchObject([
      { context: 'Sky?\nA. blue\nB. red', answers: ['blue', 'A'] },
    ]);
  });

  test('notes about a row stay out of its prompt', async () => {
    const row = { id: 1, category: 'sky', query: 'SELECT 1', question: 'Sky?', answer: 'blue' };
    expect((await read(lines(row)))[0].requests).toEqual([
      { kind: 'generation', context: 'Question: Sky?\nAnswer:', stops: ['\n'], maxTokens: 64 },
    ]);
  });
});

describe('room for the reference', () => {
  test('a long one raises the limit, and one of several lines is not cut at its first', async () => {
    const answers = ['{"intent": "damage", "item": "helmet", "order": 5391}', '7'.repeat(100), 'a\nb'];
    const items = await read(lines(...answers.map((answer) => ({ question: 'Q', answer }))));
    expect(items.map(({ maxTokens, stops }) => [maxTokens, stops])).toEqual([
      [64, ['\n']],
      [128, ['\n']],
      [64, ['\nQuestion:']],
    ]);
  });
});

describe('a quiz', () => {
  test.each([
    ['options.jsonl', [['Sky?', ['blue', 'red'], 0]]],
    ['correct-answer.csv', [['Sky?', ['blue', 'red'], 0]]],
    [
      'inline-options.csv',
      [
        ['Which is a fish?', ['trout', 'otter', 'heron'], 0],
        ['Which is a tree?', ['fern', 'larch', 'moss'], 1],
      ],
    ],
    [
      'numbers.jsonl',
      [
        ['Price?', ['1.10', '2.50', '3.0'], 1],
        ['Big?', ['12345678901234567890', '12345678901234567891'], 1],
        ['Small?', ['0.0000001', '1000000000000000000000000'], 0],
      ],
    ],
  ])('%s', async (name, expected) => {
    expect((await quiz(fixture(name))).map(({ context, choices, gold }) => [context, choices, gold])).toEqual(
      expected.map(([question, ...rest]) => [`Question: ${question}\nAnswer:`, ...rest]),
    );
  });

  test.each([
    { question: 'Sky?', options: { B: 'red', A: 'blue' }, answer: 'red', answer_idx: 'B' },
    { question: 'Sky?', options: ['A) blue', 'B) red'], correct: 'B' },
    { question: 'Sky?', options: 'a) blue b) red', answer: 'b' },
    { question: 'Sky?', choices: { text: ['blue', 'red'], label: ['A', 'B'] }, answer: 'B. red' },
    { Question: 'Sky?', 'Option A': 'blue', 'Option B': 'red', 'Correct option': 'Option B' },
    { prompt: 'Sky?', choice1: 'blue', choice2: 'red', label: 2 },
    { question: 'Sky? (A) blue (B) red', answer: '(B)' },
    { question: 'Sky?\na. blue\nb. red\nAnswer:', answer: 'red' },
    { question: 'Sky?', correct_answer: 'red', incorrect_answers: ['blue'] },
  ])('%j', async (row) => {
    const data = lines(row);
    expect(await quiz(data)).toMatchObject([{ context: 'Question: Sky?\nAnswer:', choices: ['blue', 'red'], gold: 1 }]);
    expect((await guessTask(blobFile('q.jsonl', new Blob([JSON.stringify(row)])), 'q.jsonl')).task.benchmark).toBe(
      'multiple_choice',
    );
  });

  test('positions count from where the file shows, and are refused where it does not', async () => {
    const golds = async (...answers: number[]) =>
      (await quiz(lines(...answers.map((answer) => ({ question: 'Q', choices: ['1', 'y', 'z'], answer }))))).map(
        ({ gold }) => gold,
      );
    expect(await golds(1, 0, 2)).toEqual([1, 0, 2]);
    expect(await golds(1, 3, 2)).toEqual([0, 2, 1]);
    await expect(golds(1, 2)).rejects.toThrow('line 2: the answer "2" is not one of the 3 choices');
    await expect(golds(0, 3)).rejects.toThrow('line 1: the answer "0" is not one of the 3 choices');
  });
});

describe('numbers stay as written', () => {
  test('in a list in a CSV cell, and in an answer', async () => {
    const data = write('q.csv', 'question,choices,answer\nQ,"[1.10, \'1.10 m\', 3.0]",3.0');
    expect(await quiz(data)).toMatchObject([{ choices: ['1.10', '1.10 m', '3.0'], gold: 2 }]);
    const rows = '[{"question": 1.0, "answer": [1.10, 1e3]}, {"question": "Q", "answer": {"n": 12345678901234567891}}]';
    expect(await read(write('q.json', rows), true)).toMatchObject([
      { context: '1.0', answers: ['1.10', '1e3'] },
      { answers: ['{"n": 12345678901234567891}'] },
    ]);
  });

  test('but a published benchmark reads them as the harness does', async () => {
    const data = write('m.jsonl', '{"question": "Q", "subject": "s", "choices": [1.10, 2, 3, 4], "answer": 0.0}');
    expect(await read(data, false, 'mmlu')).toMatchObject([{ context: expect.stringContaining('A. 1.1\n'), gold: 0 }]);
  });

  test('any JSON is parsed as JSON.parse parses it, and any number is written back', () => {
    const numeral = fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,9})?(e-?\d)?$/).filter((text) => text !== '-0');
    fc.assert(
      fc.property(fc.json(), fc.string(), numeral, (json, text, number) => {
        expect(JSON.stringify(parseExactly(`[${json}, 1.0]`))).toBe(JSON.stringify([JSON.parse(json), 1]));
        const written = `[${JSON.stringify(`${text}, ${number}`)}, ${number}]`;
        expect(jsonText(parseExactly(written))).toBe(written);
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});

describe('a dropped file', () => {
  test.each([
    ...[
      'messages.jsonl',
      'sharegpt.jsonl',
      'alpaca.json',
      'prompt-completion.jsonl',
      'context.jsonl',
      'system.csv',
    ].map((name) => [fixture(name), 'question_answer']),
    ...['options.jsonl', 'correct-answer.csv', 'inline-options.csv', 'numbers.jsonl'].map((name) => [
      fixture(name),
      'multiple_choice',
    ]),
    [lines({ question_id: 1, instruction: 'Q', output: 'A', text: 'Q A' }), 'question_answer'],
    [lines({ question: 'Q', context: 'C', answers: { text: ['A'], answer_start: [0] } }), 'question_answer'],
    [lines({ question: 'Sky?', answer: 'A' }, { question: 'Sky? A. blue B. red', answer: 'A' }), 'multiple_choice'],
    [lines({ question: 'Did A. Smith meet B. Jones?', answer: 'yes' }), 'question_answer'],
    [lines({ question_id: 1, image_id: 1, question: 'Q', answers: ['a', 'a'] }), 'vqav2'],
  ])('%# is data of its benchmark, and no predictions or report', async (path, benchmark) => {
    const file = await sourcesAt().file(path);
    expect((await guessTask(file, path)).task.benchmark).toBe(benchmark);
    expect(await studyOfOutputs([{ reference: path, file }])).toBeUndefined();
    expect(await reportFilesAmong([file])).toEqual([]);
  });
});
