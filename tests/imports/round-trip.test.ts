/** What Ebbline exports reads back as the same matrix. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { tablesIn } from '../../src/cli/inputs';
import { TEXT_EXPORTS } from '../../src/report/exports/files';
import { reportFilesAmong } from '../../src/imports/files';
import { readFiles, reportOf } from '../../src/library';
import { matrixFragment } from '../../src/report/exports/links';
import { LESSON_NAMES } from '../../src/lessons/names';
import { isLowerBetter, isPerplexity } from '../../src/study/study';
import { casePath } from '../support/results/import-cases';
import { ROOT, scratch } from '../support/paths';
import { hostileResult, imported } from '../support/results/results';
import { write } from '../support/studies';
import { said } from '../support/results/verdicts';

const matrixOf = ({ study, tasks, scores, average, forgetting }) => ({
  stages: study.stages.map(({ name, after, learned }) => ({ name, after, learned })),
  tasks: study.tasks.map((task) => [task.name, isPerplexity(task), isLowerBetter(task)]),
  parts: tasks.map(({ isPart }) => isPart),
  transfer: study.transfer,
  numbers: [scores, average, forgetting],
});

const read = (name: string, text: string) => readFiles([{ name, text }]);
const inFolder = async (folder: string) => (await reportFilesAmong(await tablesIn(folder))).map(({ label }) => label);
const logs = (name: string) => async () => (await imported(await inFolder(casePath(`logs/${name}`)), false)).result;

const SOURCES = {
  'names that a spreadsheet would run': async () => hostileResult(),
  'scores below 1': () => readFiles([{ name: 't', text: 'model,a,b\nbase,0.5,0.25\nsft,0.25,0' }], { scale: 'points' }),
  'an error rate': () => read('t', 'model,mmlu,wer\nbase,60,8\ntuned,60,30'),
  rivals: () => read('t', 'method,stage,a,b\nplain,a,80,\nplain,b,50,70\nreplay,a,80,\nreplay,b,75,70'),
  'standard errors': logs('standard-errors'),
  'a group': logs('lighteval'),
  'other settings': logs('other-settings'),
  ...Object.fromEntries(
    LESSON_NAMES.map((lesson) => [
      `the lesson ${lesson}`,
      () => read('result.json', readFileSync(join(ROOT, 'public/lessons', lesson, 'recording.json'), 'utf8')),
    ]),
  ),
};

describe.each(Object.entries(SOURCES))('of %s', (_, make) => {
  test('each CSV file and the link give the same matrix, and without items the same verdicts', async () => {
    const result = await make();
    const report = reportOf(result);
    const linked = reportOf(await read('link.txt', `http://localhost/${await matrixFragment(report)}\n`));
    expect({ ...matrixOf(linked), numbers: [] }).toEqual({ ...matrixOf(report), numbers: [] });
    for (const name of ['matrix.csv', 'cells.csv']) {
      const again = reportOf(await read('renamed.csv', TEXT_EXPORTS[name](result, report)));
      expect(matrixOf(again), name).toEqual(matrixOf(report));
      expect(said(again), name).toEqual(said(result.totals?.flat().some(Boolean) ? report : linked));
    }
  });
});

test('a whole export gives its result, as a folder or file by file', async () => {
  const [result, folder] = [hostileResult(), scratch()];
  const report = reportOf(result);
  const paths = Object.entries(TEXT_EXPORTS).map(([name, make]) => write(name, make(result, report), folder));
  for (const given of [await inFolder(folder), [...paths, write('scores.png', 'x', folder)]])
    expect(said(await imported(given))).toEqual(said(report));
  for (const name of ['items.csv', 'table.md', 'table.tex'])
    await expect(imported([join(folder, name)])).rejects.toThrow('Give the result.json');
});

test('an export that was edited gives what it now holds', async () => {
  const result = await read('t', 'stage,a,b\na,80,10\nb,60,70');
  const text = TEXT_EXPORTS['matrix.csv'](result, reportOf(result));
  expect(reportOf(await read('m.csv', text.replace('b,60', 'b,50'))).forgetting).toEqual([null, 30]);
  expect(reportOf(await read('m.csv', `${text}merged,70,70,,,\r\n`)).forgetting).toEqual([null, 20, 5]);
});
