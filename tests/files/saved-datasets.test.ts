/** The folders of save_to_disk, which tools/make_dataset_fixtures.py wrote with the datasets library. */
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readStudyFile } from '../../src/cli/inputs';
import { readTable } from '../../src/data/tables/table';
import { itemsOf } from '../../src/tasks/tasks';
import { takeDrop } from '../../src/worker/drops/intake';
import { adapter, cut, dropOf, newWorkspace, runFolder } from '../support/models/trainer-folders';
import { describeWith } from '../support/needs';
import { writeParquet } from '../support/parquet';
import { FIXTURES, scratch } from '../support/paths';
import { readJson, write } from '../support/studies';
import { prepared, sourcesAt } from '../support/tasks';

const saved = (path: string) => join(FIXTURES, 'saved-datasets', path);
const EXPECTED = readJson(saved('expected.json'));

const copyOf = (path: string) => (folder: string) => (cpSync(saved(path), folder, { recursive: true }), folder);
const copy = (path: string, name = 'tickets') => copyOf(path)(join(scratch(), name));

async function rowsAt(path: string, isExact = false) {
  const rows = await readTable(await sourcesAt().file(path), [[]], { isExact });
  return rows.map(({ cells }) => Object.fromEntries(cells));
}

function withSplits(...splits: string[]) {
  const folder = join(scratch(), 'tickets');
  for (const split of splits) copyOf('tickets/test')(join(folder, split));
  write('dataset_dict.json', { splits }, folder);
  return folder;
}

async function dropped(folders: string[], tasks = []) {
  const [workspace, bound] = [newWorkspace(), new Map()];
  workspace.state.draft = { ...workspace.state.draft, tasks };
  workspace.bindData = async (reference, file) =>
    void (bound.set(reference, file), workspace.state.data.set(reference, ''));
  workspace.sources = { file: async (reference) => bound.get(reference) };
  const notices = await takeDrop(workspace, dropOf(...folders));
  return { study: workspace.state.draft, bound, notices };
}

test('rows are those that the library reads, over shards and with nested values', async () => {
  expect(await rowsAt(saved('tickets/test'))).toEqual(EXPECTED.tickets);
  expect(await rowsAt(saved('kinds'))).toEqual(EXPECTED.kinds);
  expect(await rowsAt(saved('kinds/data-00000-of-00001.arrow'))).toEqual(EXPECTED.kinds);
});

test("a ClassLabel is its name in a user's own questions", async () => {
  expect((await rowsAt(saved('kinds'), true))[0]).toMatchObject({ answer: 'positive', tags: [{ kind: 'b' }] });
  const { items } = await prepared({ benchmark: 'question_answer', data: saved('kinds') });
  expect(items.map(({ target }) => target.answers)).toEqual([['positive'], ['negative']]);
});

test('each item gets the image of its row', async () => {
  const task = { name: 't', benchmark: 'question_answer', data: saved('pictures') };
  const { items, images } = await itemsOf(task, { seed: 0, stages: [{ name: 'base' }] }, sourcesAt());
  const read = await Promise.all(items.map(({ requests }) => images.read(requests[0].image)));
  expect(read.map((bytes) => Buffer.from(bytes).toString('hex'))).toEqual(EXPECTED.pictures);
});

test('a cache file beside the shards is not read', async () => {
  const folder = copy('tickets/test');
  cpSync(saved('tickets/train/data-00000-of-00001.arrow'), join(folder, 'cache-1f.arrow'));
  expect(await rowsAt(folder)).toEqual(EXPECTED.tickets);
});

const SHARD = 'data-00001-of-00003.arrow';

test.each([
  [(folder) => rmSync(join(folder, SHARD)), `the shard ${SHARD} is missing`],
  [cut(SHARD), `${SHARD}: the file is cut off`],
])('no rows are silently lost (%#)', async (damage, message) => {
  const folder = copy('tickets/test');
  damage(folder);
  await expect(rowsAt(folder)).rejects.toThrow(message);
  await expect(dropped([folder])).rejects.toThrow(message);
});

test('another kind of file that is named .arrow is refused', async () => {
  await expect(rowsAt(write('rows.arrow', 'question,answer'))).rejects.toThrow('is not an Arrow stream');
});

describe('which split is meant', () => {
  const run = (extra = {}) => runFolder({ 'checkpoint-1': adapter('lora'), '': adapter('lora'), ...extra });
  const ownTasks = ({ tasks }) =>
    tasks
      .filter(({ benchmark }) => benchmark !== 'everyday')
      .map(({ name, data, trainData }) => [
        name,
        ...[data, trainData].map((path) => path?.replace(/.*\/(?=.*\/)/, '')),
      ]);
  const tasksOn = (folder: string) => [
    ['test', `${folder}/test`, `${folder}/train`],
    ['test loss', `${folder}/test`, undefined],
  ];

  test('a task takes the only split, and must name one of several', async () => {
    expect(await rowsAt(withSplits('train'))).toEqual(EXPECTED.tickets);
    const message = /several splits, and nothing says which is meant. Name one of .*tickets\/train and .*tickets\/test/;
    await expect(rowsAt(saved('tickets'))).rejects.toThrow(message);
    const task = { name: 't', benchmark: 'question_answer', data: './tickets' };
    await expect(dropped([saved('tickets')], [task])).rejects.toThrow(message);
  });

  test('--eval takes the one split that is held out, and finds the rows that were trained on', async () => {
    const { study, notices } = await readStudyFile(run(), { eval: [`${saved('tickets')}/`] });
    expect(ownTasks(study)).toEqual(tasksOn('tickets'));
    expect(notices).toEqual([expect.stringContaining('tickets/test was taken as the eval file')]);
    expect((await prepared(study.tasks[0])).provenance.rowsInTraining).toBe(1);
    const unclear = readStudyFile(run(), { eval: [withSplits('train', 'validation', 'test')] });
    await expect(unclear).rejects.toThrow('nothing says which is meant');
  });

  test.each(['data', 'dataset'])(
    "a trainer's %s folder gives the same tasks in the terminal and the page",
    async (name) => {
      const folder = run({ [name]: copyOf('tickets'), eval: (at) => write('notes.txt', 'x', at) });
      const [terminal, page] = [await readStudyFile(folder), await dropped([folder])];
      for (const { study, notices } of [terminal, page])
        expect([ownTasks(study), notices]).toEqual([tasksOn(name), []]);
      const onDisk = await sourcesAt().file(terminal.study.tasks[0].data);
      expect(await page.bound.get(page.study.tasks[0].data).sha256()).toBe(await onDisk.sha256());
    },
  );

  test.each(['./tickets', './tickets/train'])('a drop supplies %s, which has one split', async (data) => {
    const { bound, study } = await dropped([withSplits('train')], [{ name: 't', benchmark: 'question_answer', data }]);
    expect([[...bound.keys()], study.tasks.length]).toEqual([[data], 1]);
  });
});

describeWith(['pyarrow'], 'records with different keys', () => {
  test('tools and calls are the same in JSON lines, parquet and a saved folder', async () => {
    const lines = write('calls.jsonl', EXPECTED.calls.map((row) => JSON.stringify(row)).join('\n'));
    const files = [lines, writeParquet(lines, join(scratch(), 'calls.parquet'), 2), saved('calls')];
    const [first, ...others] = await Promise.all(
      files.map(async (data) => {
        const { items } = await prepared({ benchmark: 'question_answer', data });
        return items.map(({ requests, target }) => [requests, target]);
      }),
    );
    expect(JSON.stringify(first)).toContain('Tools: ');
    expect(others).toEqual([first, first]);
  });
});
