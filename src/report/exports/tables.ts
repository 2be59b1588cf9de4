/** The report's tables for a model card, a paper and a page. */
import { forgettingNote, reservations } from '../verdicts/caveats';
import { PEAK_RULE_WORDS } from '../../metrics/continual';
import { hasMetrics, type Report } from '../report';
import { lenientTasks } from '../verdicts/story';
import { transferColumns } from '../transfer-table';
import { finalValueAt, formatInterval, formatValue, lenientAt, measureName, measureOf } from '../wording';
import { titleOf } from '../../study/study';
import { capitalised } from '../../common/words';
import { escapeLatex, escapeMarkdown, escapeMarkup } from './escape';

interface Entry {
  text: string;
  aside?: string;
  isBold?: boolean;
}

interface Table {
  /** The first is the heading. */
  rows: Entry[][];
  note: string;
}

function matrixTable(report: Report): Table {
  const { stages, tasks, peak } = report.study;
  const metrics = hasMetrics(report)
    ? ([
        ['A_t', report.average],
        ['F_t', report.forgetting],
      ] as const)
    : [];
  const forgiven = lenientTasks(report);
  const heading = [
    { text: 'Stage' },
    ...tasks.flatMap(({ name }, task) => [
      { text: name, aside: measureName(report, task) },
      ...(forgiven.includes(task) ? [{ text: name, aside: 'lenient' }] : []),
    ]),
    ...metrics.map(([text]) => ({ text })),
  ];
  const rows = stages.map(({ name, learned }, stage): Entry[] => [
    { text: name },
    ...tasks.flatMap((entry, task) => [
      {
        text: formatValue(finalValueAt(report, stage, task), measureOf(report, task)),
        aside: formatInterval(report, stage, task),
        isBold: learned.includes(entry.name),
      },
      ...(forgiven.includes(task)
        ? [{ text: formatValue(lenientAt(report, stage, task), measureOf(report, task)) }]
        : []),
    ]),
    ...metrics.map(([, values]) => ({ text: formatValue(values[stage]) })),
  ]);
  const notes = [
    'Bold: learned at that stage.',
    report.cells.flat().some(({ interval }) => interval)
      ? 'In brackets: 95% intervals.'
      : 'The scores have no error bars.',
    ...(metrics.length > 0 ? [`F_t takes the ${PEAK_RULE_WORDS[peak]}.`, forgettingNote(report)] : []),
    ...reservations(report).map((clause) => `${capitalised(clause)}.`),
  ];
  return { rows: [heading, ...rows], note: notes.filter(Boolean).join(' ') };
}

function transferTable(report: Report): Table {
  const columns = transferColumns(report);
  return {
    rows: [
      [{ text: 'Stage' }, ...columns.map(({ title, hint }) => ({ text: title, aside: hint }))],
      ...report.study.stages.map(({ name }, stage) => [
        { text: name },
        ...columns.map(({ values }) => ({ text: values[stage]! })),
      ]),
    ],
    note: 'Changes are from the first stage.',
  };
}

const tablesOf = (report: Report): Table[] => [
  ...(report.transfer ? [transferTable(report)] : []),
  matrixTable(report),
];

export function markdownTables(report: Report): string {
  const cell = ({ text, aside, isBold }: Entry): string =>
    (isBold ? `**${escapeMarkdown(text)}**` : escapeMarkdown(text)) + (aside ? ` (${escapeMarkdown(aside)})` : '');
  const line = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`;
  const tables = tablesOf(report).map(({ rows: [heading, ...rows], note }) =>
    [
      line(heading!.map(cell)),
      line(heading!.map((_, column) => (column ? '---:' : ':---'))),
      ...rows.map((row) => line(row.map(cell))),
      '',
      escapeMarkdown(note),
    ].join('\n'),
  );
  return `${tables.join('\n\n')}\n`;
}

export function latexTables(report: Report): string {
  const words = (text: string): string =>
    escapeLatex(text).replace(/^([AF])\\_t$|(?<= )([AF])\\_t(?= )/g, '$$$1$2_t$$');
  const cell = ({ text, aside, isBold }: Entry): string =>
    (isBold ? `\\textbf{${words(text)}}` : words(text)) + (aside ? ` {\\scriptsize(${words(aside)})}` : '');
  const line = (row: readonly Entry[]): string => `    ${row.map(cell).join(' & ')} \\\\`;
  const tables = tablesOf(report).map(({ rows: [heading, ...rows], note }) =>
    [
      '\\begin{table}',
      '  \\centering',
      `  \\caption{${words(`${titleOf(report.study)}. ${note}`)}}`,
      `  \\begin{tabular}{l${'r'.repeat(heading!.length - 1)}}`,
      '    \\toprule',
      line(heading!),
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
  const cell = (tag: string, { text, aside, isBold }: Entry): string =>
    `<${tag}>${isBold ? `<b>${escapeMarkup(text)}</b>` : escapeMarkup(text)}${aside ? `<small>(${escapeMarkup(aside)})</small>` : ''}</${tag}>`;
  const line = (row: readonly Entry[], position: number): string =>
    `<tr>${row.map((entry, column) => cell(position && column ? 'td' : 'th', entry)).join('')}</tr>`;
  return tablesOf(report)
    .map(
      ({ rows, note }) =>
        `<div class="wide"><table>${rows.map(line).join('\n')}</table></div><p class="note">${escapeMarkup(note)}</p>`,
    )
    .join('\n');
}
