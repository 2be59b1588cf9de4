import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { latexTables } from '../../src/report/exports/latex';
import { tablesOf } from '../../src/report/exports/tables';
import { reportOf } from '../../src/report/report-of';
import { describeWith } from '../support/needs';
import { scratch } from '../support/paths';
import { lessonCuts, longNames, pasted, smallCheckup } from '../support/results/shapes';
import { write } from '../support/studies';

const CUTS = lessonCuts();

describeWith(['latex'], 'tables in LaTeX', () => {
  test('all fit the page of a plain article that loads booktabs alone', async () => {
    const [wide, thin] = ['WM%&', 'i/_<'].map((signs) => signs.repeat(20));
    const results = [...Object.values(CUTS), smallCheckup(), await longNames(2, 57), await longNames(45, 12)];
    results.push(await pasted(`model,${wide},${thin},wer\n${wide},50,-9.1,8\n${thin},40,3,9`));
    results.at(-1).study.title = `${wide} ${thin}`;
    const folder = scratch();
    write('table.tex', results.map((result) => latexTables(reportOf(result))).join('\\clearpage\n'), folder);
    write(
      'paper.tex',
      '\\documentclass{article}\\usepackage{booktabs}\\begin{document}\\input{table}\\end{document}',
      folder,
    );
    const log = execFileSync('pdflatex', ['-interaction=nonstopmode', '-halt-on-error', 'paper.tex'], {
      cwd: folder,
    }).toString();
    expect(log).toContain('Output written');
    expect(log.match(/(Overfull|Float too large).*/g)).toBeNull();
  });
});

test('a table is split only if it must be, and then keeps every number once', () => {
  const [small, large] = [CUTS['pictures/sequential'], CUTS['pictures/all']].map(reportOf);
  const floats = (report) => latexTables(report).split('\\begin{table}').length - 1;
  expect([floats(small), floats(large) > 1]).toEqual([1, true]);
  const numbersIn = (text: string) => text.match(/\d+\.\d/g)!.sort();
  const body = latexTables(large).replace(/\\(caption|smallskip).*/g, '');
  expect(numbersIn(body)).toEqual(numbersIn(JSON.stringify(tablesOf(large)[0].rows)));
});
