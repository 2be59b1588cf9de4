/** The report's tables as cells, as Markdown for a model card, and as HTML. */
import { capitalised } from '../../common/words';
import { PEAK_RULE_WORDS } from '../../metrics/continual';
import { isCheckup } from '../../study/study';
import { TABLE_NOTE, taskRows } from '../checkup/table';
import { isLearnedAt } from '../learned';
import { hasMetrics, type Report } from '../report';
import { transferColumns, type Column } from '../transfer-table';
import { forgettingNote, reservations } from '../verdicts/caveats';
import { lenientTasks } from '../verdicts/verdicts';
import { finalValueAt, formatAt, formatInterval, formatValue, lenientAt, measureName } from '../wording';
import { escapeMarkdown, escapeMarkup } from './escape';

interface Table {
  columns: (Column & { isBold?: boolean[] })[];
  note: string;
}

export interface TableCell {
  text: string;
  /** It is shown in brackets. */
  aside?: string;
  isBold?: boolean;
}

function matrixTable(report: Report): Table {
  const { stages, tasks, peak } = report.study;
  const forgiven = lenientTasks(report);
  const columns: Table['columns'] = tasks.flatMap(({ name }, task) => {
    const strict = {
      title: name,
      hint: measureName(report, task),
      values: stages.map((_, stage) => formatAt(report, stage, task, finalValueAt)),
      asides: stages.map((_, stage) => formatInterval(report, stage, task)),
      isBold: stages.map((_, stage) => isLearnedAt(report.study, stage, task)),
    };
    if (!forgiven.includes(task)) return strict;
    const values = stages.map((_, stage) => formatAt(report, stage, task, lenientAt));
    return [strict, { title: name, hint: 'lenient', values }];
  });
  for (const [title, values] of Object.entries(
    hasMetrics(report) ? { A_t: report.average, F_t: report.forgetting } : {},
  ))
    columns.push({ title, hint: '', values: values.map((value) => formatValue(value)) });
  const hasIntervals = report.cells.flat().some(({ interval }) => interval);
  const notes = [
    columns.some(({ isBold }) => isBold?.includes(true)) && 'Bold: learned at that stage.',
    hasIntervals ? 'In brackets: 95% intervals.' : 'The scores have no error bars.',
    ...(hasMetrics(report) ? [`F_t takes the ${PEAK_RULE_WORDS[peak]}.`, forgettingNote(report)] : []),
    ...reservations(report).map((clause) => `${capitalised(clause)}.`),
  ];
  return { columns, note: notes.filter(Boolean).join(' ') };
}

function transferTable(report: Report): Table {
  const columns = transferColumns(report).map((column) => ({ ...column, asides: [] }));
  return { columns, note: 'Changes are from the first stage.' };
}

/** The first of a table's rows is its heading. */
export function tablesOf(report: Report): { rows: TableCell[][]; note: string }[] {
  const stages = report.study.stages.map(({ name }) => ({ text: name }));
  if (isCheckup(report.study)) {
    const rows = taskRows(report).map(({ name, hint, values }) => [
      { text: name, aside: hint },
      ...values.map((text) => ({ text })),
    ]);
    const note = [TABLE_NOTE, ...reservations(report).map((clause) => `${capitalised(clause)}.`)].join(' ');
    return [{ rows: [[{ text: 'Task' }, ...stages], ...rows], note }];
  }
  return [...(report.transfer ? [transferTable(report)] : []), matrixTable(report)].map(({ columns, note }) => {
    const heading = [{ text: 'Stage' }, ...columns.map(({ title, hint }) => ({ text: title, aside: hint }))];
    const rows = stages.map((name, stage) => [
      name,
      ...columns.map(({ values, asides, isBold }) => ({
        text: values[stage]!,
        aside: asides?.[stage],
        isBold: isBold?.[stage],
      })),
    ]);
    return { rows: [heading, ...rows], note };
  });
}

export function markdownTables(report: Report): string {
  const write = ({ text, aside, isBold }: TableCell): string =>
    (isBold ? `**${escapeMarkdown(text)}**` : escapeMarkdown(text)) + (aside ? ` (${escapeMarkdown(aside)})` : '');
  const tables = tablesOf(report).map(({ rows, note }) => {
    const alignment = rows[0]!.map((_, column) => (column ? '---:' : ':---'));
    const lines = rows.map((cells) => cells.map(write)).toSpliced(1, 0, alignment);
    return `${lines.map((cells) => `| ${cells.join(' | ')} |\n`).join('')}\n${escapeMarkdown(note)}\n`;
  });
  return tables.join('\n');
}

export function htmlTables(report: Report): string {
  const write = ({ text, aside, isBold }: TableCell): string =>
    (isBold ? `<b>${escapeMarkup(text)}</b>` : escapeMarkup(text)) +
    (aside ? `<small>(${escapeMarkup(aside)})</small>` : '');
  const line = (cells: readonly TableCell[], row: number): string =>
    `<tr>${cells
      .map(write)
      .map((cell, column) => (row && column ? `<td>${cell}</td>` : `<th>${cell}</th>`))
      .join('')}</tr>`;
  const tables = tablesOf(report).map(({ rows, note }) => {
    const table = `<table>${rows.map(line).join('\n')}</table>`;
    return `<div class="wide">${table}</div><p class="note">${escapeMarkup(note)}</p>`;
  });
  return tables.join('\n');
}
