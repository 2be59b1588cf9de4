import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatReport } from '../../src/cli/table';
import { metricSeries } from '../../src/report/figures/series';
import { reportOf } from '../../src/report/report-of';
import { ROOT } from '../support/paths';
import { reportOfCells } from '../support/results/verdicts';

/** Each rival is its stages' names. All start from "base", which learned the tasks. */
function rivalReport(rivals: string[][], taskNames = ['quiz'], estimate: number | null = 50) {
  const stages = [
    { name: 'base', learned: taskNames },
    ...rivals.flatMap((names) => names.map((name, step) => ({ name, after: step ? undefined : 'base', learned: [] }))),
  ];
  const tasks = taskNames.map((name) => ({ name, benchmark: 'imported' }));
  return reportOfCells(
    { stages, tasks, peak: 'all-earlier' },
    stages.map(() => tasks.map(() => ({ done: 0, total: 0, estimate }))),
  );
}

/** Stages are parted by commas, and rivals by bars. */
function labels(rivals: string) {
  const { lines, steps } = metricSeries(rivalReport(rivals.split(' | ').map((one) => one.split(', '))), 'average');
  return [lines.map(({ label }) => label).join(' | '), steps.join(', ')];
}

test.each([
  ['ewc: one, ewc: two | replay: one, replay: two', 'ewc | replay', 'base, one, two'],
  ['lora: r8 | lora: r16', 'lora: r8 | lora: r16', 'base, step 1'],
  ['lr: 0.1 | rank: 8', 'lr: 0.1 | rank: 8', 'base, step 1'],
  ['lr: 1: a, lr: 1: b | lr: 2: a, lr: 2: b', 'lr: 1 | lr: 2', 'base, a, b'],
  ['x: math: 1, x: code: 1 | y: math: 1, y: law: 1', 'x | y', 'base, math: 1, step 2'],
  ['epoch: 1, epoch: 2', '', 'base, epoch: 1, epoch: 2'],
])('the lines and steps of %s', (rivals, lines, steps) => {
  expect(labels(rivals)).toEqual([lines, steps]);
});

test('no two rivals share a label or a colour, whatever their stages are called', () => {
  const name = fc.array(fc.constantFrom('a', 'b'), { minLength: 1, maxLength: 3 }).map((parts) => parts.join(': '));
  fc.assert(
    fc.property(fc.uniqueArray(name, { minLength: 4, maxLength: 6 }), (names) => {
      const { lines } = metricSeries(rivalReport([names.slice(0, 2), names.slice(2, 3), names.slice(3)]), 'average');
      expect(new Set(lines.map(({ label }) => label)).size).toBe(3);
      expect(new Set(lines.map(({ group }) => group)).size).toBe(3);
    }),
    { seed: 1 },
  );
});

test('a warning on several missing scores is in the plural', () => {
  expect(rivalReport([], ['a', 'b'], null).warnings).toEqual([expect.stringContaining('"a" and "b" have a score')]);
});

test('the terminal gives a pair of tasks one row for all the rivals that meet it', () => {
  const report = reportOf(JSON.parse(readFileSync(join(ROOT, 'public/lessons/pictures/recording.json'), 'utf8')));
  const rows = formatReport(report)
    .split('\n')
    .filter((line) => /→.*, at /.test(line));
  expect([report.similarity.length, rows.length]).toEqual([88, 22]);
  expect(rows[0].split(/ {2,}/)).toEqual([
    'sign captions → captions, at 4 stages',
    ...['0.62', '1.00', '0.96', '0.59'],
    '−115.7 to −16.1',
  ]);
});
