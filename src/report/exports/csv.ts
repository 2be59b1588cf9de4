/** Unrounded numbers for a spreadsheet. Text that a spreadsheet would run as a formula gets a leading apostrophe. */
import Papa from 'papaparse';
import { hasMetrics, type Report } from '../report';
import type { Result } from '../../result/result';
import { itemScores } from '../../result/scores';
import { OUTLINE_COLUMN, outlineOf } from './outline';

/** The mark at the start tells a spreadsheet that this is UTF-8. */
const csv = (rows: unknown[][]): string => `\uFEFF${Papa.unparse(rows, { escapeFormulae: /^[=+\-@\t\r]/ })}\r\n`;

/** A last column, whose first cell lets the file be read back as the same matrix. */
function withOutline(report: Report, rows: unknown[][]): string {
  const outline = outlineOf(report);
  // The cells hold perplexities, which cannot be compared where the stages have different tokens.
  const tasks = outline.tasks.map((entry, task) => {
    const setups = report.cells.map((row) => ({ tokens: String(row[task]!.perplexity?.tokens) }));
    return report.tokensDiffer[task] ? { ...entry, scorer: 'perplexity', setups } : entry;
  });
  const column = [OUTLINE_COLUMN, JSON.stringify({ ...outline, tasks })];
  return csv(rows.map((row, line) => [...row, column[line]]));
}

export function matrixCsv(report: Report): string {
  const { stages, tasks } = report.study;
  const metrics = (...values: unknown[]): unknown[] => (hasMetrics(report) ? values : []);
  return withOutline(report, [
    ['stage', ...tasks.map(({ name }) => name), ...metrics('A_t', 'F_t')],
    ...stages.map(({ name }, stage) => [
      name,
      ...report.scores[stage]!,
      ...metrics(report.average[stage], report.forgetting[stage]),
    ]),
  ]);
}

export function cellsCsv(report: Report): string {
  const { study, cells, scores, evidence } = report;
  const rows = study.stages.flatMap((stage, row) =>
    study.tasks.map((task, column) => {
      const [{ total, lenient, interval = [null, null] }, step] = [cells[row]![column]!, evidence?.steps[row]![column]];
      const change = [step?.difference, step?.interval[0], step?.interval[1], step?.adjustedP];
      return [
        stage.name,
        task.name,
        stage.learned.includes(task.name),
        total,
        scores[row]![column],
        ...interval,
        ...change,
        scores[row]![column] === null ? null : lenient,
      ];
    }),
  );
  return withOutline(report, [
    [
      'stage',
      'task',
      'learned',
      'items',
      'score',
      'low',
      'high',
      'change',
      'change_low',
      'change_high',
      'adjusted_p',
      'lenient',
    ],
    ...rows,
  ]);
}

export function itemsCsv(result: Result): string {
  const { stages, tasks } = result.study;
  const rows = itemScores(result).flatMap((row, stage) =>
    row.flatMap((items, task) =>
      items.flatMap((item) =>
        item
          ? [[stages[stage]!.name, tasks[task]!.name, item.id, item.score, item.lenient, item.right, item.text]]
          : [],
      ),
    ),
  );
  return csv([['stage', 'task', 'item', 'score', 'lenient', 'right_log_likelihood', 'answer'], ...rows]);
}
