/** Learning against forgetting: a point for each stage, and a path for each sequence and each sweep of a merge. */
import { isSameMix } from '../study/edit';
import { sequencesOf } from '../study/sequences';
import { DEFAULT_MERGE_WEIGHT, type Stage } from '../study/study';
import { languageName } from '../words';
import type { Report } from './report';

export interface TradeOffPoint {
  stage: string;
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
    const [from, to] = merge!.of.map((part) => stages.findIndex(({ name }) => name === part));
    return [[from!, ...alike.toSorted((a, b) => weightOf(a) - weightOf(b)), to!]];
  });
}

export function tradeOffPaths({ study: { stages }, transfer = [] }: Report): TradeOffPath[] {
  const pointsOf = (path: readonly number[]): TradeOffPoint[] =>
    path.flatMap((position) => {
      const { forgetting, learning } = position === 0 ? { forgetting: 0, learning: 0 } : (transfer[position] ?? {});
      return typeof forgetting === 'number' && typeof learning === 'number'
        ? { stage: stages[position]!.name, forgetting, learning }
        : [];
    });
  const sweeps = sweepsOf(stages);
  const swept = new Set(sweeps.flatMap((path) => path.slice(1, -1)));
  return [
    ...sequencesOf(stages).flatMap((path) =>
      swept.has(path.at(-1)!) ? [] : { isSweep: false, points: pointsOf(path) },
    ),
    ...sweeps.map((path) => ({ isSweep: true, points: pointsOf(path) })),
  ].filter(({ points }) => points.length > 1);
}

/** What forgetting and learning are changes of. */
export function tradeOffMeasures({ study, transfer }: Report): string[] {
  const { source, target } = study.transfer!;
  const measureIn = (code: string): string =>
    transfer![0]!.languages[code]!.isInBits ? 'bits per byte' : 'perplexity';
  return [source, target].map((code) => `${languageName(code)} ${measureIn(code)}`);
}
