/** What the exports say of a report is true, and the same in all of them. */
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { formatReport } from '../../src/cli/table';
import { formRows } from '../../src/report/detail-tables';
import { TEXT_EXPORTS } from '../../src/report/exports/files';
import { matrixFragment, openFragment } from '../../src/report/exports/links';
import { markdownTables } from '../../src/report/exports/tables';
import { figuresOf } from '../../src/report/figures/figures';
import { reportOf } from '../../src/report/report-of';
import { transferColumns } from '../../src/report/transfer-table';
import { changeAt } from '../../src/report/verdicts/change';
import { formatValue, signed } from '../../src/report/wording';
import { revised } from '../../src/result/revision';
import { scoredResult } from '../support/results/results';
import { lessonCuts, pasted } from '../support/results/shapes';
import { said } from '../support/results/verdicts';

const throughLink = async (report) => (await openFragment(await matrixFragment(report))).result;

test.each([
  [12.25, '12.3', '+12.3'],
  [0.15, '0.2', '+0.2'],
  [50.15 - 50, '0.2', '+0.2'],
  [-0.05, '-0.1', '−0.1'],
  [-0.35, '-0.4', '−0.4'],
  [-0.04, '0.0', '±0.0'],
  [0.14999, '0.1', '+0.1'],
])('%d is rounded to %s', (value, plain, withSign) => {
  expect([formatValue(value), signed(value, 1)]).toEqual([plain, withSign]);
});

test('a half is rounded alike in a sentence, a table, a figure and a link', async () => {
  const report = reportOf(await pasted('model,arc\nbase,40.15\ntuned,30'));
  const change = figuresOf(report).find(({ name }) => name === 'matrix-change');
  expect(markdownTables(report)).toMatch(/base \| 40\.2 \| 40\.2 [^]* tuned \| 30\.0 \| 30\.0 \| 10\.2 /);
  expect(Object.values(said(report)).join()).toContain('from 40.2 at "base" to 30.0 at "tuned": −10.2');
  expect(change.finding).toContain('−10.2');
  const thirds = reportOf(await pasted(`model,arc\nbase,${400 / 48}\ntuned,${700 / 48}`));
  expect([thirds, reportOf(await throughLink(thirds))].map((one) => changeAt(one, 1, 0).text)).toEqual([
    '+6.3',
    '+6.3',
  ]);
});

test.each(['base', 'SmolLM2-135M'])('no export says that the untrained "%s" learned anything', async (name) => {
  const result = await pasted(`model,arc,mmlu\n${name},60,50\n${name}-sft,50,45\n${name}-dpo,40,45`);
  const report = reportOf(result);
  const [table, latex, methods, cells] = ['table.md', 'table.tex', 'methods.txt', 'cells.csv'].map((file) =>
    TEXT_EXPORTS[file](result, report),
  );
  expect(report.forgetting).toEqual([null, 7.5, 12.5]);
  for (const text of [table, latex, methods, ...figuresOf(report).map(({ finding }) => finding)])
    expect(text).not.toMatch(/learned|\*\*|textbf/);
  expect(formatReport(report)).not.toContain('*');
  expect(Papa.parse(cells.trim(), { header: true }).data.map(({ learned }) => learned)).toEqual(Array(6).fill('false'));
  await expect(pasted(table)).rejects.toThrow('Give the result.json');
});

test('a first stage that was trained on its tasks stays bold, also in a link', async () => {
  const columns = [60, 50, 40].map((score) => [[score], [score]]);
  const joint = scoredResult(columns, [[0, 1], [2]]);
  joint.study.setting = 'joint';
  const boldIn = (result) => markdownTables(reportOf(result)).match(/(?<=\*\*)\d+/g);
  expect([joint, await throughLink(reportOf(joint))].map(boldIn)).toEqual(Array(2).fill(['60', '50', '40']));
  expect(boldIn(await pasted('stage,a,b\nT1,80,10\nT2,60,70'))).toEqual(['80', '70']);
});

test('a link keeps plain accuracy', async () => {
  const report = reportOf(lessonCuts()['languages/plain']);
  const result = await throughLink(report);
  const plainOf = (own) => [
    transferColumns(own).flatMap(({ asides = [] }) => asides.filter((aside) => aside.startsWith('plain'))),
    formRows(own).filter(([name]) => name.includes('plain')),
  ];
  expect(plainOf(report).map(({ length }) => length)).toEqual([6, 2]);
  expect(plainOf(reportOf(result))).toEqual(plainOf(report));
  const order = [2, 1, 0];
  expect(reportOf(revised(result, { order })).cells).toEqual(reportOf(result).cells.toReversed());
  // An older link has none, and must not pass the normalized accuracy off as plain.
  result.provenance.tasks.forEach((task) => delete task.plain);
  expect(plainOf(reportOf(result))).toEqual([[], []]);
});
