/** The report as text for a terminal. */
import { isDone } from '../metrics/cell';
import { PEAK_RULE_WORDS } from '../metrics/continual';
import type { Report } from '../metrics/report';
import { formatValue, measureOf, valueAt } from '../metrics/wording';
import { parentOf } from '../study/sequences';
import { isPerplexity, titleOf } from '../study/study';
import { count } from '../words';

/** Names come from files, and must not drive the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, ' ');
}

function align(rows: readonly string[][]): string[] {
  const widths = rows[0]!.map((_, column) => Math.max(...rows.map((row) => row[column]!.length)));
  const pad = (cell: string, column: number): string =>
    column === 0 ? cell.padEnd(widths[0]!) : cell.padStart(widths[column]!);
  return rows.map((row) => row.map(pad).join('  ').trimEnd());
}

function stageRow(report: Report, stage: number): string[] {
  const { stages, tasks } = report.study;
  const { name, after, learned } = stages[stage]!;
  const cells = report.cells[stage]!.map((cell, task) => {
    const value = formatValue(isDone(cell) ? valueAt(report, stage, task) : null, measureOf(report, task));
    return value + (learned.includes(tasks[task]!.name) ? '*' : ' ');
  });
  const label = stage > 0 && parentOf(stages, stage) !== stage - 1 ? `${name} (after ${after})` : name;
  return [label, ...cells, formatValue(report.average[stage]), formatValue(report.forgetting[stage])];
}

export function formatReport(report: Report): string {
  const { study, cells } = report;
  const heading = (first: string, of: (task: number) => string, last = ['', '']): string[] => [
    first,
    ...study.tasks.map((_, task) => `${of(task)} `),
    ...last,
  ];
  const [names, measures, sizes, ...body] = align([
    heading('stage', (task) => study.tasks[task]!.name, ['A_t', 'F_t']),
    heading('', (task) => measureOf(report, task)),
    heading('', (task) => count(cells[0]![task]!.total, isPerplexity(study.tasks[task]!) ? 'text' : 'item')),
    ...study.stages.map((_, stage) => stageRow(report, stage)),
  ]);
  return [
    `${titleOf(study)} (${study.precision})`,
    '',
    names!,
    measures!,
    sizes!,
    '─'.repeat(names!.length),
    ...body,
    '',
    '* learned at this stage. Accuracy is length-normalized, in per cent. Lower perplexity is better.',
    `A_t: mean accuracy on the tasks learned so far. F_t: mean fall of the older ones (${PEAK_RULE_WORDS[study.peak]}).`,
  ]
    .map(printable)
    .join('\n');
}
