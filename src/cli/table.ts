/** The report as text for a terminal. */
import { PEAK_RULE_WORDS } from '../metrics/continual';
import { SIMILARITY_HEADING, SIMILARITY_NOTE, similarityRows } from '../metrics/detail-tables';
import { FURTHER_METRICS, furtherMetrics, type FurtherMetrics } from '../metrics/further';
import { hasMetrics, type Report } from '../metrics/report';
import { transferColumns } from '../metrics/transfer-table';
import { verdictsOf } from '../metrics/verdicts';
import {
  describeSample,
  finalValueAt,
  formatDistance,
  formatInterval,
  formatValue,
  isAtChance,
  measureName,
  measureOf,
  NO_VALUE,
} from '../metrics/wording';
import { range } from '../numbers';
import { parentOf } from '../study/sequences';
import { IMPORTED, isPerplexity, titleOf } from '../study/study';

const TABLE_WIDTH = 140;

/** Names come from files, and must not drive the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, ' ');
}

interface Column {
  heading: string[];
  values: string[];
}

function stageColumn({ study: { stages } }: Report): Column {
  const isBranch = (stage: number): boolean => stage > 0 && parentOf(stages, stage) !== stage - 1;
  return {
    heading: ['stage'],
    values: stages.map(({ name, after }, stage) => (isBranch(stage) ? `${name} (after ${after})` : name)),
  };
}

function table(report: Report, figures: readonly Column[]): string[] {
  const columns = [stageColumn(report), ...figures];
  const widths = columns.map(({ heading, values }) => Math.max(...[...heading, ...values].map(({ length }) => length)));
  const line = (cellOf: (column: Column) => string | undefined): string =>
    columns
      .map((column, index) => (cellOf(column) ?? '')[index === 0 ? 'padEnd' : 'padStart'](widths[index]!))
      .join('  ')
      .trimEnd();
  const headings = range(Math.max(...columns.map(({ heading }) => heading.length))).map((row) =>
    line(({ heading }) => heading[row]),
  );
  const rule = '─'.repeat(widths.reduce((total, width) => total + width + 2, -2));
  return [...headings, rule, ...report.study.stages.map((_, stage) => line(({ values }) => values[stage])), ''];
}

function taskColumn(report: Report, task: number): Column {
  const { stages, tasks } = report.study;
  const { name } = tasks[task]!;
  const values = stages.map(({ learned }, stage) => {
    const value = finalValueAt(report, stage, task);
    const interval = value === null ? '' : formatInterval(report, stage, task);
    const marks = (learned.includes(name) ? '*' : '') + (value !== null && isAtChance(report, stage, task) ? '~' : '');
    return `${formatValue(value, measureOf(report, task))}${interval && ` (${interval})`}${marks.padEnd(2)}`;
  });
  const heading = [name, measureName(report, task).replace('normalized ', ''), ...describeSample(report, task)];
  return { heading: heading.map((text) => `${text}  `), values };
}

/** What stands beside a task's scores: the right answer's likelihood, or the answers in the wrong form. */
function asideColumn(report: Report, task: number): Column[] {
  const cells = report.cells.map((row) => row[task]!);
  if (cells.some(({ rightLikelihood }) => rightLikelihood !== undefined)) {
    return [
      {
        heading: ['', 'log p'],
        values: cells.map(({ rightLikelihood }) => formatValue(rightLikelihood, 'perplexity')),
      },
    ];
  }
  return cells.some(({ wrongForm }) => wrongForm)
    ? [{ heading: ['', 'wrong', 'form'], values: cells.map(({ wrongForm }) => String(wrongForm ?? NO_VALUE)) }]
    : [];
}

function metricColumns(report: Report): Column[] {
  const column = (heading: string[], values: readonly (number | null)[]): Column[] =>
    heading.length === 1 || values.some((value) => value !== null)
      ? [{ heading, values: values.map((value) => formatValue(value)) }]
      : [];
  return [
    ...column(['A_t'], report.average),
    ...column(['F_t'], report.forgetting),
    ...column(['noise', 'floor'], report.evidence?.floors ?? []),
  ];
}

function furtherLine(report: Report): string[] {
  const last = report.study.stages.length - 1;
  const given = Object.entries(furtherMetrics(report, last)).flatMap(([key, value]) =>
    value === null ? [] : `${FURTHER_METRICS[key as keyof FurtherMetrics][0]} ${formatValue(value)}`,
  );
  return report.study.tasks.length > 1 && given.length > 0
    ? [`At "${report.study.stages[last]!.name}": ${given.join(', ')}.`]
    : [];
}

function similarityLines(report: Report): string[] {
  const lines = similarityRows(report).map(
    ([pair, ...values]) =>
      `  ${pair}: ${values.map((value, index) => `${SIMILARITY_HEADING[index + 1]!.toLowerCase()} ${value}`).join(', ')}`,
  );
  return report.similarity ? ['', ...lines, SIMILARITY_NOTE] : [];
}

/** Columns in tables of a width that a terminal holds. */
function tables(report: Report, columns: readonly Column[]): string[] {
  const groups: Column[][] = [[]];
  for (const column of columns) {
    const isFull = table(report, [...groups.at(-1)!, column]).some(({ length }) => length > TABLE_WIDTH);
    if (isFull && groups.at(-1)!.length > 0 && column.heading[0] !== '') groups.push([]);
    groups.at(-1)!.push(column);
  }
  return groups.flatMap((group) => table(report, group));
}

export function formatReport(report: Report): string {
  const { study } = report;
  const distances = report.stages.map(({ distance }) => distance?.total);
  const transfer =
    study.transfer &&
    transferColumns(report).map(({ title, hint, values, asides }) => ({
      heading: [title, hint],
      values: values.map((value, stage) => (asides?.[stage] ? `${value} (${asides[stage]})` : value)),
    }));
  const verdicts = verdictsOf(report).flatMap(({ title, sentences }) => [
    title,
    ...sentences.map(({ text }) => `  ${text}`),
  ]);
  const hasCell = (test: (stage: number, task: number) => unknown): boolean =>
    report.cells.some((row, stage) => row.some((_, task) => test(stage, task)));
  const scorers = study.tasks.flatMap(({ name, benchmark }, task) =>
    benchmark !== IMPORTED && report.tasks[task]!.scorer && report.cells.some((row) => row[task]!.done)
      ? `${name} by ${report.tasks[task]!.scorer}`
      : [],
  );
  const legend = [
    '* learned at this stage.',
    hasCell((stage, task) => isAtChance(report, stage, task)) && '~ cannot be told from chance.',
    hasCell((stage, task) => report.cells[stage]![task]!.interval) && 'In brackets: 95% intervals.',
    hasCell((stage, task) => report.cells[stage]![task]!.rightLikelihood) && 'log p: of the right answer.',
    study.tasks.some(isPerplexity) && 'Lower perplexity is better.',
    scorers.length > 0 && `Scored: ${scorers.join('; ')}.`,
  ];

  return [
    titleOf(study) +
      (report.stages.some(({ rounding }) => rounding === study.precision) ? ` (${study.precision})` : ''),
    '',
    ...(verdicts.length > 0 ? [...verdicts, ''] : []),
    ...(transfer ? table(report, transfer) : []),
    ...tables(report, [
      ...study.tasks.flatMap((_, task) => [taskColumn(report, task), ...asideColumn(report, task)]),
      ...(hasMetrics(report) ? metricColumns(report) : []),
      ...(distances.some(Boolean) ? [{ heading: ['weight', 'distance'], values: distances.map(formatDistance) }] : []),
    ]),
    legend.filter(Boolean).join(' '),
    ...(hasMetrics(report)
      ? [
          `A_t: mean score on the tasks learned so far. F_t: mean fall of the older ones (${PEAK_RULE_WORDS[study.peak]}).`,
          ...furtherLine(report),
        ]
      : []),
    ...similarityLines(report),
  ]
    .map(printable)
    .join('\n');
}
