/** Files and commands that look like something else. */
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { blobFile } from '../../src/data/files';
import { readTable } from '../../src/data/tables/table';
import { ebbline } from '../support/command';
import { FIXTURES } from '../support/paths';
import { imported } from '../support/results/results';
import { write } from '../support/studies';

const matrix = (text: string) => imported([write('m.csv', text)]);
const namesOf = (named) => named.map(({ name }) => name);

test.each(['Schritt', 'tokens_seen', 'Стъпка'])('steps under "%s" are no task', async (heading) => {
  const { study, forgetting } = await matrix(`${heading};Mathe;Code\n100;80,5;50\n200;60;70`);
  expect([namesOf(study.stages), namesOf(study.tasks), forgetting]).toEqual([
    ['100', '200'],
    ['Mathe', 'Code'],
    [null, 0.25],
  ]);
});

test('rising whole numbers that could be scores or steps are refused', () =>
  expect(matrix('a,b\n70,50\n80,60')).rejects.toThrow('"a" may be a task, or the numbers of the stages'));

const SCORES = 'stage,a,b\none,80,50\ntwo,60,70\n';

test.each(['\nMean of 3 seeds, test split', 'Note: mean of 3 seeds, test split', '\nSeed,42'])(
  'the note %j is no stage',
  async (note) => expect((await matrix(SCORES + note)).scores).toEqual((await matrix(SCORES)).scores),
);

test('a last row of words is no note', () => expect(matrix(`${SCORES}three,oom,oom`)).rejects.toThrow('line 4: "oom"'));

const cellsOf = async (name: string, text: string) =>
  (await readTable(blobFile(name, new Blob([text])), [['text']])).map(({ cells }) => [...cells.values()]);

test('a cell that opens with a quoted word is text, where the file does not quote', async () => {
  const line = '"Hamlet" was written by?';
  expect(await cellsOf('t.tsv', `text\tanswer\n${line}\tHim\nb\tc`)).toEqual([
    [line, 'Him'],
    ['b', 'c'],
  ]);
  expect(await cellsOf('t.csv', `text\n${line}\nb, c`)).toEqual([[line], ['b, c']]);
  await expect(cellsOf('t.tsv', `text\tanswer\n"a ""b"""\tc\n${line}\tHim`)).rejects.toThrow('line 3: a quotation');
});

test.each([
  [['run', join(FIXTURES, 'models/tied-bf16/model.safetensors')], 'Give its folder'],
  [['run', join(FIXTURES, 'releases/0.1.0/result.json')], '"ebbline report" shows it'],
  [['rnu', 's.json'], 'Did you mean "run"?'],
  [['run', 'a.json', 'b.json'], 'too many arguments'],
])('ebbline %j says what is meant', async (args, mend) => {
  expect(await ebbline(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(mend) });
});
