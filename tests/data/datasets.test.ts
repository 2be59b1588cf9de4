import 'fake-indexeddb/auto';
import { createHash } from 'node:crypto';
import { cpSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { IDBFactory } from 'fake-indexeddb';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { itemsOf } from '../../src/tasks/tasks';
import { downloadFolders } from '../../src/store/downloads-node';
import { openWeightsDatabase } from '../../src/store/weights-database';
import { describeWith } from '../support/needs';
import { writeParquet } from '../support/parquet';
import { scratch, SHARED } from '../support/paths';
import { write } from '../support/studies';
import { prepared, sourcesAt } from '../support/tasks';
import { COMMIT, CONVERTED, DATASETS, mockHub } from '../support/web';

let hub, datasets;
beforeEach(async () => {
  cpSync(DATASETS, (datasets = scratch()), { recursive: true });
  hub = await mockHub(scratch(), datasets);
});
afterEach(() => hub.close());

const ARC = 'allenai/ai2_arc/ARC-Easy/test-00000-of-00001.parquet';
const fromHub = (task: object, study?: object) => prepared(task, study, sourcesAt(hub.url));
const fetches = () => hub.requests.filter(({ path }) => path.includes('/cdn/'));

test('the commit and the hash are recorded, and a split that no shot needs is not opened', async () => {
  const bytes = readFileSync(join(datasets, ARC));
  expect((await fromHub({ benchmark: 'arc_easy' })).provenance).toEqual({
    data: {
      name: 'allenai/ai2_arc (ARC-Easy, test)',
      size: bytes.length,
      sha256: createHash('sha256').update(bytes).digest('hex'),
      rows: 4,
      revision: COMMIT,
    },
    shots: 0,
    defaultShots: 0,
  });
  expect(fetches().filter(({ path }) => path.includes('train'))).toEqual([]);
});

describe.each([
  ['on disk', async () => downloadFolders(scratch(), scratch())],
  ['in IndexedDB', () => ((globalThis.indexedDB = new IDBFactory()), openWeightsDatabase())],
])('rows kept %s', (_, openStore) => {
  test.each(['gsm8k', 'belebele'])('serve %s with no second fetch, after a move, and offline', async (benchmark) => {
    const downloads = await openStore();
    const again = () => prepared({ benchmark, shots: 2 }, {}, sourcesAt(hub.url, downloads));
    const { items } = await again();
    hub.requests.length = 0;
    expect((await again()).items).toEqual(items);
    expect(fetches()).toEqual([]);
    for (const fail of [() => (hub.faults.status = 404), hub.close]) {
      fail();
      expect(await again()).toMatchObject({
        items,
        provenance: { notices: [expect.stringContaining('is the stored commit c0ffee0')] },
      });
    }
  });
});

test('planning again asks nothing, and still sees an edit', async () => {
  const [sources, task] = [sourcesAt(hub.url), { name: 't', benchmark: 'gsm8k' }];
  const first = await itemsOf(task, { stages: [{}], seed: 0 }, sources);
  hub.requests.length = 0;
  expect(await itemsOf({ ...task }, { stages: [{}], seed: 0, title: 'New' }, sources)).toBe(first);
  expect((await itemsOf(task, { stages: [{}], seed: 0, limit: 1 }, sources)).items).toHaveLength(1);
  expect(hub.requests).toEqual([]);

  const folder = scratch();
  for (const text of ['One.', 'Two.']) {
    const { items } = await prepared({ benchmark: 'perplexity', data: write('a.txt', text, folder) }, {}, sources);
    expect(items[0].requests[0].text).toBe(text);
  }
});

test("perplexity reads Belebele's distinct passages, in one order for every language", async () => {
  const sources = sourcesAt(hub.url);
  const tasks = [
    ...['en', 'de', 'bg'].map((language) => ({ benchmark: 'perplexity', language })),
    { benchmark: 'belebele' },
  ];
  const all = await Promise.all(tasks.map((task) => prepared(task, {}, sources)));
  for (const { items } of all.slice(0, 3))
    expect(items.map(({ requests }) => /\d/.exec(requests[0].text)[0])).toEqual(['0', '1']);
});

test.each([
  ['is gone', () => rmSync(join(datasets, 'allenai'), { recursive: true }), 'the Hub has no such data set', {}],
  [
    'has other files',
    () => renameSync(join(datasets, ARC), join(datasets, 'allenai/ai2_arc/x.parquet')),
    'no files for this split',
    {},
  ],
  [
    'has other columns',
    () => cpSync(join(datasets, 'facebook/xnli/en/validation-00000-of-00001.parquet'), join(datasets, ARC)),
    'row 1: "choices" is missing',
    {},
  ],
  ['is damaged', () => write(ARC, 'not parquet at all', datasets), 'this is not readable parquet', {}],
  ['needs a token', () => (hub.faults.token = 'secret'), '(401)', { mayNeedToken: true }],
  ['is always busy', () => (hub.faults.status = 429), 'answered 429', {}],
  ['is out of reach', () => hub.close(), 'cannot be reached, and no copy is stored', {}],
])('a source that %s gets the offer of a file', async (_, damage, cause, remedy) => {
  damage();
  const error = await fromHub({ benchmark: 'arc_easy' }).catch((thrown) => thrown);
  expect(error.message).toMatch(/^Task "t": allenai\/ai2_arc.*You can give the rows as a file instead/);
  expect(error.message).toContain(cause);
  expect(error.remedy).toEqual({ task: 't', ...remedy });
});

test.each([
  ['arc_easy', ARC, 'allenai/ai2_arc.converted/ARC-Easy/test/0000.parquet'],
  ['mathqa', 'regisss/math_qa/data/test-00000-of-00001.parquet', 'regisss/math_qa.converted/default/test/0000.parquet'],
])("where the files of %s lie otherwise, the Hub's conversion is read", async (benchmark, original, converted) => {
  const { items } = await fromHub({ benchmark });
  cpSync(join(datasets, original), join(datasets, converted));
  rmSync(join(datasets, original));
  expect(await fromHub({ benchmark })).toMatchObject({ items, provenance: { data: { revision: CONVERTED } } });
});

test('a language with no source gets the offer too', async () => {
  await expect(fromHub({ benchmark: 'arc_easy', language: 'de' })).rejects.toMatchObject({
    message: expect.stringContaining('ARC-Easy has no public source in "de", only in "en" and "bg". You can give'),
    remedy: { task: 't' },
  });
});

test('a failure is not remembered', async () => {
  const sources = sourcesAt(hub.url);
  hub.faults.status = 503;
  await expect(prepared({ benchmark: 'arc_easy' }, {}, sources)).rejects.toThrow('503');
  Object.assign(hub.faults, { status: undefined, busyFor: 2 });
  expect((await prepared({ benchmark: 'arc_easy' }, {}, sources)).items).toHaveLength(4);
});

test('a bad row on the Hub is left out with a notice, since the user cannot mend it', async () => {
  const path = 'facebook/belebele/data/eng_Latn.jsonl';
  write(
    path,
    readFileSync(join(datasets, path), 'utf8').replace('"correct_answer_num": "2"', '"correct_answer_num": "9"'),
    datasets,
  );
  const { items, provenance } = await fromHub({ benchmark: 'belebele' });
  expect(items.map(({ id }) => id)).toEqual(['0', '2', '3']);
  expect(provenance.notices).toEqual([
    `Task "t" leaves out 1 row that cannot be scored. The first is ${path}, line 2: the answer "9" is not one of the 4 choices.`,
  ]);
});

test('a parquet file of the user gives the same requests as on the Hub', async () => {
  const requests = ({ items }) => items.map((item) => item.requests);
  expect(requests(await prepared({ benchmark: 'arc_easy', data: join(datasets, ARC) }))).toEqual(
    requests(await fromHub({ benchmark: 'arc_easy' })),
  );
});

describeWith(['shared', 'pyarrow'], 'real rows in parquet', () => {
  const real = (name: string) => join(SHARED, 'data/text/benchmarks', name);
  const withoutIds = ({ items }) => items.map(({ requests, target }) => ({ requests, target }));
  function publish(name: string, path: string, groupRows: number) {
    return writeParquet(real(name), join(datasets, `${path}-00000-of-00001.parquet`), groupRows);
  }

  test.each([
    ['arc_easy', 'en', 'arc/en_easy_validation.jsonl', 'allenai/ai2_arc/ARC-Easy/test'],
    ['winogrande', 'en', 'winogrande/en_validation.jsonl', 'allenai/winogrande/winogrande_xl/validation'],
    ['mmlu', 'en', 'mmlu/en_anatomy_test.jsonl', 'cais/mmlu/all/test'],
    ['exams', 'de', 'exams/de_test.jsonl', 'mhardalov/exams/multilingual/test'],
  ])('%s in %s has the items of its JSON lines', async (benchmark, language, name, path) => {
    publish(name, path, 50);
    const task = { benchmark, language, shots: 0 };
    expect(withoutIds(await fromHub(task))).toEqual(withoutIds(await prepared({ ...task, data: real(name) })));
  });

  test.each(['first', 'harness'])(
    'a small sample fetches only its row groups, with shots in order %s',
    async (shotOrder) => {
      rmSync(join(datasets, 'openai'), { recursive: true });
      const paths = ['test', 'train'].map((split) =>
        publish(`gsm8k/en_${split}.jsonl`, `openai/gsm8k/main/${split}`, 100),
      );
      const study = { limit: 2, shotOrder };
      const local = await prepared(
        { benchmark: 'gsm8k', data: real('gsm8k/en_test.jsonl'), shotData: real('gsm8k/en_train.jsonl') },
        study,
      );
      expect((await fromHub({ benchmark: 'gsm8k' }, study)).items).toEqual(local.items);

      const fetched = fetches().reduce(
        (total, { range }) => total + 1 + range.match(/\d+/g).reduce((first, last) => last - first),
        0,
      );
      const whole = statSync(paths[0]).size + statSync(paths[1]).size;
      // Of 89 groups: two for the items, and one for the first shots or up to 16 for drawn ones. The footers add 4%.
      expect(fetched / whole).toBeLessThan(shotOrder === 'first' ? 0.09 : 0.26);
    },
  );
});
