/** The rows of the detail tables: further metrics, second scores and task similarity. */
import { groupBy } from '../common/groups';
import { isDone } from '../metrics/cell';
import { SIMILARITY_KINDS, type TaskPair } from '../metrics/similarity';
import type { Variants } from '../result/variants';
import { furtherMetrics } from './further';
import { stageName, type Report } from './report';
import { fixed, formatAt, formatValue, measureOf, NO_VALUE, onScale, signed } from './wording';

export function furtherRows(report: Report): string[][] {
  return report.study.stages.map(({ name }, stage) => [
    name,
    ...[report.forgetting[stage], ...Object.values(furtherMetrics(report, stage))].map((value) => formatValue(value)),
  ]);
}

/** The second score of a finished cell: its mean perplexity, lenient score or plain accuracy. */
function secondScore(report: Report, stage: number, task: number): { name: string; value: number } | undefined {
  const cell = report.cells[stage]![task]!;
  if (!isDone(cell) || measureOf(report, task) === 'bits per byte') return undefined;
  if (cell.perplexity) return { name: 'mean', value: cell.perplexity.mean };
  if (cell.lenient !== undefined) return { name: 'lenient', value: onScale(report, task, cell.lenient) };
  if (cell.accuracy === undefined || cell.accuracy === cell.estimate) return undefined;
  return { name: 'plain', value: onScale(report, task, cell.accuracy) };
}

/** For each task, a row of scores under its scorer's name, and a row for each other way to score it. */
export function formRows(report: Report, otherScorers: readonly Variants[] = []): string[][] {
  const { stages, tasks } = report.study;
  return tasks.flatMap(({ name }, task) => {
    const [measure, { scorer }] = [measureOf(report, task), report.tasks[task]!];
    const scores = stages.map((_, stage) => formatAt(report, stage, task));
    const seconds = stages.map((_, stage) => secondScore(report, stage, task));
    const [main, second] = [[`${name}: ${scorer ?? measure}`, ...scores], seconds.find(Boolean)?.name];
    if (!second) return scorer && report.cells.some((row) => row[task]!.done > 0) ? [main] : [];
    const variants = Object.entries(otherScorers[task] ?? {});
    return [
      main,
      ...variants.map(([variant, own]) => [`${name}: ${variant}`, ...own.map((score) => formatValue(score))]),
      [`${name}: ${second}`, ...seconds.map((own, stage) => (own ? formatValue(own.value, measure) : scores[stage]!))],
    ];
  });
}

export const SIMILARITY_HEADING = [
  'New task → older task',
  'Images',
  'Instructions',
  'Answers',
  'Similarity',
  'Change of the older',
];
export const SIMILARITY_NOTE =
  'Similarity is the product of the three parts, each a cosine by its standing among all pairs. The vectors come from the ' +
  'first stage’s own tower and decoder on this study’s items. The paper used other encoders and the training data, so its values differ.';

const similarities = ({ parts, similarity }: TaskPair): string[] =>
  [...SIMILARITY_KINDS.map((kind) => parts[kind]), similarity].map((value) =>
    value === undefined ? NO_VALUE : fixed(value, 2),
  );

/** One row for a pair of tasks that met at one stage or at several, with the range of the older task's changes. */
function pairRow(report: Report, pairs: readonly TaskPair[]): string[] {
  const [first, { tasks }] = [pairs[0]!, report.study];
  const place = pairs.length === 1 ? stageName(report, first.stage) : `${pairs.length} stages`;
  const changes = pairs.flatMap(({ fall }) => (fall === null ? [] : -fall));
  const ends = changes.length > 0 ? [Math.min(...changes), Math.max(...changes)] : [null];
  const span = [...new Set(ends.map((end) => signed(end, 1)))].join(' to ');
  return [`${tasks[first.added]!.name} → ${tasks[first.old]!.name}, at ${place}`, ...similarities(first), span];
}

export const similarityRows = (report: Report): string[][] =>
  (report.similarity ?? []).map((pair) => pairRow(report, [pair]));

/** Rival sequences meet the same pairs with the same similarities, so those share a row. */
export function similaritySummaryRows(report: Report): string[][] {
  const groups = groupBy(report.similarity ?? [], (pair) => [pair.added, pair.old, ...similarities(pair)].join());
  return Array.from(groups.values(), (pairs) => pairRow(report, pairs));
}
