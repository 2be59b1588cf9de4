/** Unrounded numbers for a spreadsheet. Text that a spreadsheet would run as a formula gets a leading apostrophe. */
import Papa from 'papaparse';
import { isLearnedAt } from '../learned';
import { hasMetrics, type Report } from '../report';
import type { Result } from '../../result/result';
import { itemScores } from '../../result/scores';
import { OUTLINE_COLUMN, outlineOf } from './outline';

/** The byte order mark tells a spreadsheet that the file is UTF-8. */
const csv = (rows: unknown[][]): string => `\uFEFF${Papa.unparse(rows, { escapeFormulae: /^[=+\-@\t\r]/ })}\r\n`;

/** Adds a last column whose first cell holds the outline, so that the file can be read back as the same matrix. */
function withOutline(report: Report, rows: unknown[][]): string {
  const outline = outlineOf(report);
  // The file holds perplexities and no bits per byte, so stages with different tokens are marked as not comparable.
  const tasks = outline.tasks.map((entry, task) => {
    const setups = report.cells.map((row) => ({ tokens: String(row[task]!.perplexity?.tokens) }));
    return report.tokensDiffer[task] ? { ...entry, scorer: 'perplexity', setups } : entry;
  });
  const column = [OUTLINE_COLUMN, JSON.stringify({ ...outline, tasks })];
  return csv(rows.map((row, line) => [...row, column[line]]));
}

export function matrixCsv(report: Report): string {
  const { study, scores, average, forgetting } = report;
  const metrics = Object.entries(hasMetrics(report) ? { A_t: average, F_t: forgetting } : {});
  return withOutline(report, [
    ['stage', ...study.tasks.map(({ name }) => name), ...metrics.map(([name]) => name)],
    ...study.stages.map(({ name }, stage) => [name, ...scores[stage]!, ...metrics.map(([, values]) => values[stage])]),
  ]);
}

export function cellsCsv(report: Report): string {
  const { study, cells, scores, evidence } = report;
  const records = study.stages.flatMap(({ name: stage }, row) =>
    study.tasks.map(({ name: task }, column) => {
      const [cell, score, step] = [cells[row]![column]!, scores[row]![column], evidence?.steps[row]![column]];
      const [low, high] = cell.interval ?? [];
      const change = { change: step?.difference, change_low: step?.interval[0], change_high: step?.interval[1] };
      const own = { stage, task, learned: isLearnedAt(study, row, column), items: cell.total, score, low, high };
      return { ...own, ...change, adjusted_p: step?.adjustedP, lenient: score === null ? null : cell.lenient };
    }),
  );
  return withOutline(report, [Object.keys(records[0]!), ...records.map(Object.values)]);
}

export function itemsCsv(result: Result): string {
  const { stages, tasks } = result.study;
  const rows = itemScores(result).flatMap((row, stage) =>
    row.flatMap((items, task) =>
      items
        .filter((item) => item !== null)
        .map((own) => [stages[stage]!.name, tasks[task]!.name, own.id, own.score, own.lenient, own.right, own.text]),
    ),
  );
  return csv([['stage', 'task', 'item', 'score', 'lenient', 'right_log_likelihood', 'answer'], ...rows]);
}
