/** The report's tables as Markdown for a model card, LaTeX for a paper, and HTML. */
import { capitalised } from '../../common/words';
import { PEAK_RULE_WORDS } from '../../metrics/continual';
import { isCheckup, titleOf } from '../../study/study';
import { TABLE_NOTE, taskRows } from '../checkup/table';
import { hasMetrics, type Report } from '../report';
import { transferColumns, type Column } from '../transfer-table';
import { forgettingNote, reservations } from '../verdicts/caveats';
import { lenientTasks } from '../verdicts/verdicts';
import { finalValueAt, formatAt, formatInterval, formatValue, lenientAt, measureName } from '../wording';
import { escapeLatex, escapeMarkdown, escapeMarkup } from './escape';

interface Table {
  columns: (Column & { isBold?: boolean[] })[];
  note: string;
}

/** Writes one cell in a format. */
type Writer = (text: string, aside?: string, isBold?: boolean) => string;

function matrixTable(report: Report): Table {
  const { stages, tasks, peak } = report.study;
  const forgiven = lenientTasks(report);
  const columns: Table['columns'] = tasks.flatMap(({ name }, task) => {
    const strict = {
      title: name,
      hint: measureName(report, task),
      values: stages.map((_, stage) => formatAt(report, stage, task, finalValueAt)),
      asides: stages.map((_, stage) => formatInterval(report, stage, task)),
      isBold: stages.map(({ learned }) => learned.includes(name)),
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
    'Bold: learned at that stage.',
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

function tablesOf(report: Report, write: Writer): { heading: string[]; rows: string[][]; note: string }[] {
  if (isCheckup(report.study)) {
    const heading = ['Task', ...report.study.stages.map(({ name }) => write(name))];
    const rows = taskRows(report).map(({ name, hint, values }) => [
      write(name, hint),
      ...values.map((value) => write(value)),
    ]);
    return [
      {
        heading,
        rows,
        note: [TABLE_NOTE, ...reservations(report).map((clause) => `${capitalised(clause)}.`)].join(' '),
      },
    ];
  }
  return [...(report.transfer ? [transferTable(report)] : []), matrixTable(report)].map(({ columns, note }) => ({
    heading: ['Stage', ...columns.map(({ title, hint }) => write(title, hint))],
    rows: report.study.stages.map(({ name }, stage) => [
      write(name),
      ...columns.map(({ values, asides, isBold }) => write(values[stage]!, asides?.[stage], isBold?.[stage])),
    ]),
    note,
  }));
}

export function markdownTables(report: Report): string {
  const write: Writer = (text, aside, isBold) =>
    (isBold ? `**${escapeMarkdown(text)}**` : escapeMarkdown(text)) + (aside ? ` (${escapeMarkdown(aside)})` : '');
  const tables = tablesOf(report, write).map(({ heading, rows, note }) => {
    const alignment = heading.map((_, column) => (column ? '---:' : ':---'));
    const lines = [heading, alignment, ...rows].map((cells) => `| ${cells.join(' | ')} |\n`);
    return `${lines.join('')}\n${escapeMarkdown(note)}\n`;
  });
  return tables.join('\n');
}

export function latexTables(report: Report): string {
  // A_t and F_t are set in math mode.
  const words = (text: string): string =>
    escapeLatex(text).replace(/^([AF])\\_t$|(?<= )([AF])\\_t(?= )/g, '$$$1$2_t$$');
  const write: Writer = (text, aside, isBold) =>
    (isBold ? `\\textbf{${words(text)}}` : words(text)) + (aside ? ` {\\scriptsize(${words(aside)})}` : '');
  const line = (cells: readonly string[]): string => `    ${cells.join(' & ')} \\\\`;
  const tables = tablesOf(report, write).map(({ heading, rows, note }) =>
    [
      '\\begin{table}',
      '  \\centering',
      `  \\caption{${words(`${titleOf(report.study)}. ${note}`)}}`,
      `  \\begin{tabular}{l${'r'.repeat(heading.length - 1)}}`,
      '    \\toprule',
      line(heading),
      '    \\midrule',
      ...rows.map(line),
      '    \\bottomrule',
      '  \\end{tabular}',
      '\\end{table}',
    ].join('\n'),
  );
  return `% Needs \\usepackage{booktabs}\n${tables.join('\n\n')}\n`;
}

export function htmlTables(report: Report): string {
  const write: Writer = (text, aside, isBold) =>
    (isBold ? `<b>${escapeMarkup(text)}</b>` : escapeMarkup(text)) +
    (aside ? `<small>(${escapeMarkup(aside)})</small>` : '');
  const line = (cells: readonly string[], row: number): string =>
    `<tr>${cells.map((cell, column) => (row && column ? `<td>${cell}</td>` : `<th>${cell}</th>`)).join('')}</tr>`;
  const tables = tablesOf(report, write).map(({ heading, rows, note }) => {
    const table = `<table>${[heading, ...rows].map(line).join('\n')}</table>`;
    return `<div class="wide">${table}</div><p class="note">${escapeMarkup(note)}</p>`;
  });
  return tables.join('\n');
}
