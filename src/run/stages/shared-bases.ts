import { adaptedInRun } from '../../engine/weights/basis';
import type { PreparedStage } from './prompting';
import { hasWeights, withBlueprint } from './source';

/** Tells each stage where the others adapt its base, so that a GPU's graph has room for all their adapters. */
export function withSharedBases(stages: readonly PreparedStage[]): PreparedStage[] {
  const adapted = adaptedInRun(stages.filter(hasWeights).map(({ checkpoint }) => checkpoint.blueprint));
  return stages.map((stage) =>
    hasWeights(stage) ? withBlueprint(stage, { adaptedInRun: adapted.get(stage.checkpoint.blueprint) }) : stage,
  );
}
