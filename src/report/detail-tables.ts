/** The tables that stand one step behind the matrix, the same in the page and on the command line. */
import { groupBy } from '../common/groups';
import { furtherMetrics } from './further';
import type { Report } from './report';
import { SIMILARITY_KINDS, type TaskPair } from '../metrics/similarity';
import { asideAt, formatValue, measureOf, NO_VALUE, signed, valueAt } from './wording';

export function furtherRows(report: Report): string[][] {
  return report.study.stages.map(({ name }, stage) => [
    name,
    ...[report.forgetting[stage], ...Object.values(furtherMetrics(report, stage))].map((value) => formatValue(value)),
  ]);
}

/** For each task that has a second score: its headline with its scorer's name, and that score. */
export function formRows(
  report: Report,
  otherScorers: readonly (Record<string, (number | null)[]> | undefined)[] = [],
): string[][] {
  const { stages, tasks } = report.study;
  return tasks.flatMap(({ name }, task) => {
    const [measure, { scorer }] = [measureOf(report, task), report.tasks[task]!];
    const headlines = stages.map((_, stage) => formatValue(valueAt(report, stage, task), measure));
    const asides = stages.map((_, stage) => asideAt(report, stage, task));
    const second = asides.find(Boolean)?.name;
    const variants = Object.entries(otherScorers[task] ?? {}).map(([variant, scores]) => [
      `${name}: ${variant}`,
      ...scores.map((score) => formatValue(score)),
    ]);
    if (!second)
      return scorer && report.cells.some((row) => row[task]!.done > 0) ? [[`${name}: ${scorer}`, ...headlines]] : [];
    return [
      [`${name}: ${scorer ?? measure}`, ...headlines],
      ...variants,
      [`${name}: ${second}`, ...asides.map((aside, stage) => aside?.text ?? headlines[stage]!)],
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

const pairName = ({ study: { tasks } }: Report, { added, old }: TaskPair): string =>
  `${tasks[added]!.name} → ${tasks[old]!.name}`;

const similarities = ({ parts, similarity }: TaskPair): string[] =>
  [...SIMILARITY_KINDS.map((kind) => parts[kind]), similarity].map((value) => value?.toFixed(2) ?? NO_VALUE);

function pairRow(report: Report, pair: TaskPair): string[] {
  const name = `${pairName(report, pair)}, at ${report.study.stages[pair.stage]!.name}`;
  return [name, ...similarities(pair), signed(pair.fall && -pair.fall, 1)];
}

export function similarityRows(report: Report): string[][] {
  return (report.similarity ?? []).map((pair) => pairRow(report, pair));
}

/** Rival sequences meet the same pairs with the same similarities. Those share a row, with the range of their changes. */
export function similaritySummaryRows(report: Report): string[][] {
  const groups = groupBy(report.similarity ?? [], (pair) => [pair.added, pair.old, ...similarities(pair)].join());
  return Array.from(groups.values(), (pairs) => {
    const first = pairs[0]!;
    if (pairs.length === 1) return pairRow(report, first);
    const changes = pairs.flatMap(({ fall }) => (fall === null ? [] : -fall));
    const ends = changes.length > 0 ? [Math.min(...changes), Math.max(...changes)] : [null];
    const span = [...new Set(ends.map((end) => signed(end, 1)))].join(' to ');
    return [`${pairName(report, first)}, at ${pairs.length} stages`, ...similarities(first), span];
  });
}
