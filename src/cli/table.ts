/** The report as text for a terminal. */
import { isDone } from '../metrics/cell';
import { PEAK_RULE_WORDS } from '../metrics/continual';
import type { Report } from '../metrics/report';
import { transferColumns } from '../metrics/transfer-table';
import { asideAt, describeSample, formatDistance, formatValue, measureOf, valueAt } from '../metrics/wording';
import { range } from '../numbers';
import { parentOf } from '../study/sequences';
import { isPerplexity, titleOf } from '../study/study';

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
  const measure = measureOf(report, task);
  const values = stages.map(({ learned }, stage) => {
    const value = formatValue(isDone(report.cells[stage]![task]!) ? valueAt(report, stage, task) : null, measure);
    const aside = asideAt(report, stage, task);
    return `${value}${aside?.name === 'lenient' ? ` (${aside.text})` : ''}${learned.includes(name) ? '*' : ' '}`;
  });
  const heading = [name, measure.replace('normalized ', ''), ...describeSample(report, task)];
  return { heading: heading.map((text) => `${text} `), values };
}

export function formatReport(report: Report): string {
  const { study } = report;
  const hasMetrics = !study.transfer && !study.tasks.every(isPerplexity);
  const metric = (name: string, values: (number | null)[]): Column => ({
    heading: [name],
    values: values.map((value) => formatValue(value)),
  });
  const distances = report.stages.map(({ distance }) => distance?.total);
  const transfer =
    study.transfer &&
    transferColumns(report).map(({ title, hint, values, asides }) => ({
      heading: [title, hint],
      values: values.map((value, stage) => (asides?.[stage] ? `${value} (${asides[stage]})` : value)),
    }));

  return [
    `${titleOf(study)} (${study.precision})`,
    '',
    ...(transfer ? table(report, transfer) : []),
    ...table(report, [
      ...study.tasks.map((_, task) => taskColumn(report, task)),
      ...(hasMetrics ? [metric('A_t', report.average), metric('F_t', report.forgetting)] : []),
      ...(distances.some(Boolean) ? [{ heading: ['weight', 'distance'], values: distances.map(formatDistance) }] : []),
    ]),
    `* learned at this stage. Accuracy is the harness's, ${study.transfer ? 'from 0 to 1' : 'in per cent'}. Lower perplexity is better.`,
    ...(report.cells.flat().some(({ lenient }) => lenient !== undefined)
      ? ['In brackets: the lenient score, which forgives the form of an answer.']
      : []),
    ...(hasMetrics
      ? [
          `A_t: mean accuracy on the tasks learned so far. F_t: mean fall of the older ones (${PEAK_RULE_WORDS[study.peak]}).`,
        ]
      : []),
  ]
    .map(printable)
    .join('\n');
}
