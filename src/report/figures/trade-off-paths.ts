/** Learning against forgetting: a point for each stage, and a path for each sequence and each sweep of a merge. */
import { isSameMix, partsOf, sequencesOf } from '../../study/sequences';
import { DEFAULT_MERGE_WEIGHT, type Stage } from '../../study/study';
import { languageName } from '../../common/words';
import { furtherMetrics } from '../further';
import type { Report } from '../report';
import { lossMeasureOf } from '../../metrics/transfer';

export interface TradeOffPoint {
  stage: number;
  name: string;
  forgetting: number;
  learning: number;
}

export interface TradeOffPath {
  isSweep: boolean;
  points: TradeOffPoint[];
}

/** Merges that differ in their weight alone, in its order, from one part to the other. */
function sweepsOf(stages: readonly Stage[]): number[][] {
  const weightOf = (stage: number): number => stages[stage]!.merge!.weight ?? DEFAULT_MERGE_WEIGHT;
  return stages.flatMap(({ merge }, position) => {
    const alike = stages.flatMap((other, index) =>
      isSameMix(merge, other.merge) && !other.adapters?.length ? index : [],
    );
    if (alike.length < 2 || alike[0] !== position) return [];
    const [from, to] = partsOf(stages, position);
    return [[from!, ...alike.toSorted((a, b) => weightOf(a) - weightOf(b)), to!]];
  });
}

/** A sequence of several merges is Branch-and-Merge. Its branches are steps on its way, and no rivals. */
function branchesOf(stages: readonly Stage[], swept: readonly number[]): number[] {
  return sequencesOf(stages)
    .map((path) => path.filter((stage) => stages[stage]!.merge && !swept.includes(stage)))
    .filter((merges) => merges.length > 1)
    .flatMap((merges) => merges.flatMap((stage) => partsOf(stages, stage)))
    .filter((part) => !stages[part]?.merge);
}

/** Outside a language transfer, learning is the mean score of the tasks at the stages that learned them. */
function placeOf(report: Report, stage: number): { forgetting?: number | null; learning?: number | null } {
  if (report.transfer) return stage === 0 ? { forgetting: 0, learning: 0 } : report.transfer[stage]!;
  return { forgetting: report.forgetting[stage], learning: furtherMetrics(report, stage).meanWhenLearned };
}

export function tradeOffPaths(report: Report): TradeOffPath[] {
  const { stages } = report.study;
  const pointsOf = (path: readonly number[]): TradeOffPoint[] =>
    path.flatMap((stage) => {
      const { forgetting, learning } = placeOf(report, stage);
      return typeof forgetting === 'number' && typeof learning === 'number'
        ? { stage, name: stages[stage]!.name, forgetting, learning }
        : [];
    });
  const sweeps = sweepsOf(stages);
  const swept = sweeps.flatMap((path) => path.slice(1, -1));
  const noEnds = new Set([...swept, ...branchesOf(stages, swept)]);
  return [
    ...sequencesOf(stages).flatMap((path) =>
      noEnds.has(path.at(-1)!) ? [] : { isSweep: false, points: pointsOf(path) },
    ),
    ...sweeps.map((path) => ({ isSweep: true, points: pointsOf(path) })),
  ].filter(({ points }) => points.length > 1);
}

export function tradeOffAxes({ study, transfer }: Report): [forgetting: string, learning: string] {
  if (!transfer) return ['Forgetting: Fₜ, points', 'Learning: mean score of the tasks when learned'];
  const measureIn = (code: string): string => `${languageName(code)} ${lossMeasureOf(transfer[0]!.languages[code]!)}`;
  return [
    `Forgetting: rise in ${measureIn(study.transfer!.source)}, %`,
    `Learning: fall in ${measureIn(study.transfer!.target)}, %`,
  ];
}
