import 'fake-indexeddb/auto';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readStudyFile } from '../../src/cli/inputs';
import { range } from '../../src/common/numbers';
import { diskFiles } from '../../src/data/disk-node';
import { itemsOf } from '../../src/tasks/tasks';
import { takeDrop } from '../../src/worker/drops/intake';
import { adapter, dropOf, files, newWorkspace, runFolder } from '../support/models/trainer-folders';
import { write } from '../support/studies';

const lines = (rows: object[]) => rows.map((row) => JSON.stringify(row)).join('\n');
const user = (content: string) => ({ role: 'user', content });
const assistant = (content: string) => ({ role: 'assistant', content });
const chats = (...answers: string[]) =>
  lines(answers.map((answer, row) => ({ messages: [user(`Ask ${row}`), assistant(answer)] })));
const LONG = 'This lamp is light, sturdy and easy to clean, and delivery is free.';

const run = (extra = {}) => runFolder({ 'checkpoint-1': adapter('lora'), '': [adapter('lora'), files(extra)] });
const benchmarksOf = ({ tasks }) => tasks.map(({ benchmark }) => benchmark).filter((name) => name !== 'everyday');

const inTerminal = async (folder: string, ...given: string[]) =>
  (await readStudyFile(folder, { eval: given.length > 0 ? given : undefined })).study;

function pageWorkspace() {
  const workspace = newWorkspace();
  const bound = new Map();
  workspace.bindData = async (reference, file) =>
    void (bound.set(reference, file), workspace.state.data.set(reference, ''));
  workspace.sources = { file: async (reference) => bound.get(reference) };
  return workspace;
}

const looseFile = (path: string) =>
  dropOf(dirname(path)).map((entry) => ({ ...entry, path: `/${entry.path.split('/').at(-1)}` }));

async function inPage(folder: string, ...given: string[]) {
  const workspace = pageWorkspace();
  expect(await takeDrop(workspace, [...dropOf(folder), ...given.flatMap(looseFile)])).toEqual([]);
  return workspace.state.draft;
}

describe.each([
  ['in the terminal', inTerminal],
  ['in the page', inPage],
])('%s', (_, studyOf) => {
  test.each([
    ['short answers', 'rows.jsonl', chats('Paris', 'Rome'), ['question_answer', 'assistant_loss']],
    ['JSON', 'rows.jsonl', chats('{"a": 1}', `{"a": "${LONG}"}`), ['question_answer', 'assistant_loss', 'valid_json']],
    ['long answers', 'rows.jsonl', chats(LONG, LONG, 'Yes'), ['assistant_loss']],
    ['Chinese prose', 'rows.jsonl', chats('这盏灯很轻，很结实，也很容易清洗，而且我们免费送货。'), ['assistant_loss']],
    ['a few long answers', 'rows.jsonl', chats(LONG, 'Yes', 'No'), ['short_answer', 'assistant_loss']],
    ['a spreadsheet', 'rows.csv', 'Question;Answer\nPort?;8443\n', ['question_answer', 'assistant_loss']],
    [
      'preferences',
      'rows.jsonl',
      lines([{ prompt: [user('Hi')], chosen: [assistant('Hi')], rejected: [assistant('No')] }]),
      ['preference'],
    ],
    [
      'rows for KTO',
      'rows.jsonl',
      lines([true, false].map((label) => ({ prompt: 'Hi', completion: label ? 'Yes' : LONG, label }))),
      ['question_answer', 'assistant_loss'],
    ],
    ['documents', 'rows.jsonl', lines([{ text: LONG }]), ['perplexity']],
    ['a quiz', 'rows.csv', 'question,A,B,answer\nSky?,blue,red,A\n', ['multiple_choice']],
  ])('%s are scored as what was taught', async (_, name, content, benchmarks) => {
    const study = await studyOf(run(), write(name, content));
    expect(benchmarksOf(study)).toEqual(benchmarks);
    expect(study.stages.map(({ learned }) => learned.length)).toEqual([1, benchmarks.length]);
  });

  test.each([
    ['rows.csv', 'prompt\nWie geht es dir?\n'],
    ['rows.jsonl', lines([{ messages: [user('Hi')] }])],
    ['rows.jsonl', lines([{ prompt: [user('Hi')] }])],
  ])('prompts alone in %s measure drift', async (name, content) => {
    expect(benchmarksOf(await studyOf(run(), write(name, content)))).toEqual(['drift']);
  });

  test("an eval file in the folder is found, with its training file and without the trainer's logs", async () => {
    const logs = { 'eval_results.json': { eval_loss: 1 }, 'train_results.json': {}, 'training_args.json': {} };
    const { tasks } = await studyOf(run({ ...logs, 'Validation.jsonl': chats(LONG), 'train.jsonl': chats(LONG) }));
    expect(tasks.map(({ name, trainData }) => [name, trainData?.split('/').at(-1)])).toEqual([
      ['Validation loss', 'train.jsonl'],
      ['everyday', undefined],
    ]);
  });
});

test('in the page, the eval file may come before the folder or after it', async () => {
  const [folder, file] = [dropOf(run()), looseFile(write('rows.jsonl', chats('Paris')))];
  for (const drops of [
    [folder, file],
    [file, folder],
  ]) {
    const workspace = pageWorkspace();
    for (const drop of drops) await takeDrop(workspace, drop);
    expect(workspace.state.draft.stages.map(({ learned }) => learned)).toEqual([['everyday'], ['rows', 'rows loss']]);
  }
});

test('a column that may be the answer is asked about, and --prompts settles it', async () => {
  const file = write('rows.csv', 'prompt,sql\nHow many?,SELECT 1\n');
  await expect(inTerminal(run(), file)).rejects.toThrow('nothing says whether "sql" holds the right answers');
  expect(benchmarksOf((await readStudyFile(run(), { prompts: [file] })).study)).toEqual(['drift']);
  await expect(inTerminal(run(), `${file}x`)).rejects.toThrow('there is no such file');
});

test('a large file is sampled and says so, unless --limit is given', async () => {
  const options = { eval: [write('rows.jsonl', chats(...range(201).map(String)))] };
  expect(await readStudyFile(run(), options)).toMatchObject({
    study: { tasks: [{ limit: 200 }, { limit: 200 }, {}] },
    notices: [expect.stringContaining('more than 200 rows')],
  });
  expect((await readStudyFile(run(), { ...options, limit: 500 })).study.tasks[0].limit).toBeUndefined();
});

test('rows that stand in the training file are pointed out, and an unreadable one costs only that', async () => {
  const file = write('eval.jsonl', chats('a', 'b', 'c'));
  const noticesWith = async (training: string) => {
    write('train.jsonl', training, dirname(file));
    const study = await inTerminal(run(), file);
    return (await itemsOf(study.tasks[0], study, diskFiles('.'))).provenance.notices;
  };
  expect(
    await noticesWith(
      lines([
        { prompt: 'ASK  2', completion: 'c' },
        { prompt: 'Ask 7', completion: 'c' },
      ]),
    ),
  ).toEqual([
    expect.stringContaining(
      `${join(dirname(file), 'train.jsonl')} also has the prompts of 1 of the 3 rows of ${file}: line 3.`,
    ),
  ]);
  expect(await noticesWith(chats())).toEqual([expect.stringContaining('was not compared with the training file')]);
  expect(await noticesWith(lines([{ prompt: 'Other', completion: 'c' }]))).toBeUndefined();
});

async function firstItem(rows: object[]) {
  const study = await inTerminal(run(), write('rows.jsonl', lines(rows)));
  return (await itemsOf(study.tasks[0], study, diskFiles('.'))).items;
}

test.each([
  [{ prompt: 'The sky is', chosen: ' blue', rejected: ' green' }, 'The sky is'],
  [{ chosen: 'The sky is blue', rejected: 'The sky is green' }, 'The sky is'],
  [
    { chosen: [user('Sky?'), assistant('blue')], rejected: [user('Sky?'), assistant('green')] },
    'Question: Sky?\nAnswer:',
  ],
  [
    {
      conversations: [{ from: 'human', value: 'Sky?' }],
      chosen: { from: 'gpt', value: 'blue' },
      rejected: { from: 'gpt', value: 'green' },
    },
    'Question: Sky?\nAnswer:',
  ],
])('both replies of %j are asked alike', async (row, context) => {
  expect((await firstItem([row]))[0].requests).toMatchObject([{ context, continuations: [' blue', ' green'] }]);
});

test.each([
  (answer, label) => ({ messages: [user('Hi'), assistant(answer)], label }),
  (output, kto_tag) => ({ instruction: 'Greet me.', output, kto_tag }),
])('a reply that KTO is to avoid is no right answer: %#', async (rowOf) => {
  expect(
    (await firstItem([rowOf('Hello', true), rowOf('Go away', false)])).map(({ target }) => target.answers),
  ).toEqual([['Hello']]);
});

test.each([
  ['rows.csv', 'text,label\nA dull film.,negative\n', 'label'],
  ['rows.jsonl', lines([{ prompt: [user('2 + 3?')], solution: '5' }]), 'solution'],
])('%s is not scored without its answers', async (name, content, column) => {
  await expect(inTerminal(run(), write(name, content))).rejects.toThrow(`nothing says whether "${column}" holds`);
});
