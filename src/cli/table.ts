/** The report as text for a terminal. */
import { forgettingNote } from '../report/verdicts/caveats';
import { PEAK_RULE_WORDS } from '../metrics/continual';
import { SIMILARITY_HEADING, SIMILARITY_NOTE, similaritySummaryRows } from '../report/detail-tables';
import { FURTHER_METRICS, furtherMetrics, type FurtherMetrics } from '../report/further';
import { TABLE_NOTE, taskRows } from '../report/checkup/table';
import { leadOf } from '../report/lead';
import { hasMetrics, type Example, type Report, type VerdictGroup } from '../report/report';
import { transferColumns } from '../report/transfer-table';
import { verdictsOf } from '../report/verdicts/verdicts';
import { isLearnedAt, trainedOn } from '../report/learned';
import {
  describeSample,
  finalValueAt,
  formatDistance,
  formatInterval,
  formatValue,
  isAtChance,
  lenientAt,
  measureName,
  measureOf,
  NO_VALUE,
} from '../report/wording';
import { range, sum } from '../common/numbers';
import { parentOf } from '../study/sequences';
import { isCheckup, isImportedTask, isPerplexity, titleOf } from '../study/study';

const TABLE_WIDTH = 140;

/** Names come from files, so their control characters must not reach the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, ' ');
}

interface Column {
  heading: string[];
  values: string[];
  /** It is never put in another table than the column before it. */
  isAside?: boolean;
}

function stageColumn({ study: { stages } }: Report): Column {
  const isBranch = (stage: number): boolean => stage > 0 && parentOf(stages, stage) !== stage - 1;
  return {
    heading: ['stage'],
    values: stages.map(({ name, after }, stage) => (isBranch(stage) ? `${name} (after ${after})` : name)),
  };
}

/** The first column is aligned left, and the numbers right. */
export function table(columns: readonly Column[]): string[] {
  const widths = columns.map(({ heading, values }) => Math.max(...[...heading, ...values].map(({ length }) => length)));
  const line = (cellOf: (column: Column) => string | undefined): string =>
    columns
      .map((column, index) => (cellOf(column) ?? '')[index === 0 ? 'padEnd' : 'padStart'](widths[index]!))
      .join('  ')
      .trimEnd();
  const headings = range(Math.max(...columns.map(({ heading }) => heading.length))).map((row) =>
    line(({ heading }) => heading[row]),
  );
  const rule = '─'.repeat(sum(widths) + 2 * (widths.length - 1));
  return [...headings, rule, ...columns[0]!.values.map((_, row) => line(({ values }) => values[row])), ''];
}

function taskColumn(report: Report, task: number): Column {
  const { stages, tasks } = report.study;
  const { name } = tasks[task]!;
  const values = stages.map((_, stage) => {
    const value = finalValueAt(report, stage, task);
    const interval = value === null ? '' : formatInterval(report, stage, task);
    const marks =
      (isLearnedAt(report.study, stage, task) ? '*' : '') +
      (value !== null && isAtChance(report, stage, task) ? '~' : '');
    return `${formatValue(value, measureOf(report, task))}${interval && ` (${interval})`}${marks.padEnd(2)}`;
  });
  const heading = [name, measureName(report, task).replace('normalized ', ''), ...describeSample(report, task)];
  return { heading: heading.map((text) => `${text}  `), values };
}

/** Beside a task's scores stands the right answer's likelihood, or the lenient score and the count of wrong forms. */
function asideColumns(report: Report, task: number): Column[] {
  const cells = report.cells.map((row) => row[task]!);
  const aside = (heading: string[], values: string[]): Column => ({ heading: ['', ...heading], values, isAside: true });
  const likelihoods = cells.map(({ rightLikelihood }) => formatValue(rightLikelihood, 'perplexity'));
  if (cells.some(({ rightLikelihood }) => rightLikelihood !== undefined)) return [aside(['log p'], likelihoods)];
  if (!cells.some(({ wrongForm }) => wrongForm)) return [];
  const lenient = cells.map((_, stage) => formatValue(lenientAt(report, stage, task), measureOf(report, task)));
  const wrongForms = cells.map(({ wrongForm }) => String(wrongForm ?? NO_VALUE));
  return [aside(['lenient'], lenient), aside(['wrong', 'form'], wrongForms)];
}

function metricColumns(report: Report): Column[] {
  const floors = report.evidence?.floors ?? [];
  const metrics: [string[], readonly (number | null)[]][] = [
    [['A_t'], report.average],
    [['F_t'], report.forgetting],
  ];
  if (floors.some((floor) => floor !== null)) metrics.push([['noise', 'floor'], floors]);
  return metrics.map(([heading, values]) => ({ heading, values: values.map((value) => formatValue(value)) }));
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
  const rows = similaritySummaryRows(report);
  if (rows.length === 0) return [];
  const columns = SIMILARITY_HEADING.map((title, column) => ({
    heading: [title.toLowerCase()],
    values: rows.map((row) => row[column]!),
  }));
  return ['', ...table(columns), SIMILARITY_NOTE];
}

function transferTable(report: Report): string[] {
  if (!report.study.transfer) return [];
  const columns = transferColumns(report).map(({ title, hint, values, asides }) => ({
    heading: [title, hint],
    values: values.map((value, stage) => (asides?.[stage] ? `${value} (${asides[stage]})` : value)),
  }));
  return table([stageColumn(report), ...columns]);
}

/** The columns are spread over as many tables as it takes to fit a terminal. Each opens with `first`. */
function groupsThatFit(first: Column, columns: readonly Column[]): Column[][] {
  const groups: Column[][] = [[]];
  for (const column of columns) {
    const isFull = table([first, ...groups.at(-1)!, column]).some(({ length }) => length > TABLE_WIDTH);
    if (isFull && groups.at(-1)!.length > 0 && !column.isAside) groups.push([]);
    groups.at(-1)!.push(column);
  }
  return groups;
}

function matrixTables(report: Report): string[] {
  const distances = report.stages.map(({ distance }) => distance?.total);
  const columns = report.study.tasks.flatMap((_, task) => [taskColumn(report, task), ...asideColumns(report, task)]);
  if (hasMetrics(report)) columns.push(...metricColumns(report));
  if (distances.some(Boolean)) columns.push({ heading: ['weight', 'distance'], values: distances.map(formatDistance) });
  const stages = stageColumn(report);
  return groupsThatFit(stages, columns).flatMap((group) => table([stages, ...group]));
}

function legend(report: Report): string {
  const { study, cells } = report;
  const scorers = study.tasks.flatMap(({ name, benchmark }, task) =>
    !isImportedTask({ benchmark }) && report.tasks[task]!.scorer && cells.some((row) => row[task]!.done)
      ? `${name} by ${report.tasks[task]!.scorer}`
      : [],
  );
  const notes = [
    study.stages.some((_, stage) => trainedOn(study, stage).length > 0) && '* learned at this stage.',
    cells.some((row, stage) => row.some((_, task) => isAtChance(report, stage, task))) &&
      '~ cannot be told from chance.',
    cells.flat().some(({ interval }) => interval) && 'In brackets: 95% intervals.',
    cells.flat().some(({ rightLikelihood }) => rightLikelihood) && 'log p: of the right answer.',
    cells.flat().some(({ wrongForm }) => wrongForm) && 'lenient: with the answer’s form forgiven.',
    study.tasks.some(isPerplexity) && 'Lower perplexity is better.',
    scorers.length > 0 && `Scored: ${scorers.join('; ')}.`,
  ];
  return notes.filter(Boolean).join(' ');
}

function metricLines(report: Report): string[] {
  if (!hasMetrics(report)) return [];
  const rule = PEAK_RULE_WORDS[report.study.peak];
  return [
    `A_t: mean score on the tasks learned so far. F_t: mean fall of the older ones (${rule}).`,
    ...[forgettingNote(report) ?? []].flat(),
    ...furtherLine(report),
  ];
}

export function verdictLines(groups: readonly VerdictGroup[]): string[] {
  const exampleLines = ({ question, replies }: Example): string[] => {
    const turns = [{ stage: 'asked', text: question }, ...replies];
    const width = Math.max(...turns.map(({ stage }) => stage.length));
    return turns.map(({ stage, text }) => `      ${stage.padEnd(width)}  ${text}`);
  };
  return groups.flatMap(({ title, sentences }) => [
    title,
    ...sentences.flatMap(({ text, example }) => [`  ${text}`, ...(example ? exampleLines(example) : [])]),
  ]);
}

function checkupTable(report: Report): string[] {
  const rows = taskRows(report);
  const names = { heading: ['task'], values: rows.map(({ name }) => name) };
  const columns = report.study.stages.map(({ name }, stage) => ({
    heading: [name],
    values: rows.map(({ values }) => values[stage]!),
  }));
  const hints = ['', '', ...rows.map(({ hint }) => hint)];
  const tables = groupsThatFit(names, columns).map((group) => table([names, ...group]));
  return [...tables.flatMap((lines) => lines.map((line, row) => `${line}  ${hints[row] ?? ''}`.trimEnd())), TABLE_NOTE];
}

export function formatReport(report: Report): string {
  const { study } = report;
  const usesPrecision = report.stages.some(({ rounding, ggufType }) => ggufType ?? rounding === study.precision);
  const [lead, verdicts] = [leadOf(report), verdictLines(verdictsOf(report))];
  return [
    titleOf(study) + (usesPrecision ? ` (${study.precision})` : ''),
    '',
    ...[lead, verdicts].flatMap((lines) => (lines.length > 0 ? [...lines, ''] : [])),
    ...transferTable(report),
    ...(isCheckup(study) ? checkupTable(report) : [...matrixTables(report), legend(report)]),
    // A checkup is long, and has scrolled its first lines away.
    ...(report.checkup ? ['', ...lead] : []),
    ...metricLines(report),
    ...similarityLines(report),
  ]
    .map(printable)
    .join('\n');
}
