/** Stages form a tree through `after`. A sequence is a path from the first stage to a last one. */
import { range } from '../common/numbers';
import type { Merge, Stage } from './study';

type Lineage = Pick<Stage, 'name' | 'after'>;

export function parentOf(stages: readonly Lineage[], stage: number): number | undefined {
  if (stage === 0) return undefined;
  const { after } = stages[stage]!;
  return after === undefined ? stage - 1 : stages.findIndex(({ name }) => name === after);
}

/** The positions of the stages that `stage` merges, if any. */
export function partsOf(stages: readonly Stage[], stage: number): number[] {
  return stages[stage]!.merge?.of.map((part) => stages.findIndex(({ name }) => name === part)) ?? [];
}

/** The positions from the first stage to `stage`, both included. */
export function pathTo(stages: readonly Lineage[], stage: number): number[] {
  const path = [];
  for (let one: number | undefined = stage; one !== undefined; one = parentOf(stages, one)) path.push(one);
  return path.reverse();
}

export function sequencesOf(stages: readonly Lineage[]): number[][] {
  const positions = range(stages.length);
  const parents = new Set(positions.map((stage) => parentOf(stages, stage)));
  return positions.filter((stage) => !parents.has(stage)).map((last) => pathTo(stages, last));
}

export function isSameMix(a: Merge | undefined, b: Merge | undefined): boolean {
  return a !== undefined && a.method === b?.method && JSON.stringify(a.of) === JSON.stringify(b.of);
}

/** Whether a merge is one of several that differ in their weight alone. */
export function isSwept(stages: readonly Stage[], merge: Merge | undefined): boolean {
  return stages.filter((stage) => isSameMix(merge, stage.merge)).length > 1;
}
