/** The tables that stand one step behind the matrix, the same in the page and on the command line. */
import { furtherMetrics } from './further';
import type { Report } from './report';
import { SIMILARITY_KINDS } from './similarity';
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

export function similarityRows({ study: { stages, tasks }, similarity = [] }: Report): string[][] {
  return similarity.map(({ stage, added, old, parts, similarity: product, fall }) => [
    `${tasks[added]!.name} → ${tasks[old]!.name}, at ${stages[stage]!.name}`,
    ...[...SIMILARITY_KINDS.map((kind) => parts[kind]), product].map((value) => value?.toFixed(2) ?? NO_VALUE),
    signed(fall && -fall, 1),
  ]);
}
