/**
 * What F_t would read with no true change. Shuffling each item's scores among the stages makes the stages' means
 * independent normal draws but for a shared offset, so those are drawn instead, at a cost that no item count raises.
 */
import { range, scramble, sum } from '../../common/numbers';
import type { Term } from '../continual';
import { normalQuantile } from './inference';
import type { Sample } from './samples';

const DRAWS = 2000;
const QUANTILE = 0.95;
/** In standard errors of one stage's mean: two such means lie within it 19 times in 20. */
const WITHIN_REACH = 2.8;

let normals: Float64Array | undefined;

/** The standard error of one stage's mean, were the items' scores shuffled among these stages. */
function shuffledError({ scores, clusters }: Sample, stages: readonly number[]): number {
  const items = scores[stages[0]!]!.length;
  const [totals, squares, own] = [new Float64Array(items), new Float64Array(items), new Float64Array(items)];
  for (const stage of stages) {
    own.fill(0);
    scores[stage]!.forEach(({ score }, item) => (own[clusters?.[item] ?? item]! += score));
    for (let group = 0; group < items; group++) {
      totals[group]! += own[group]!;
      squares[group]! += own[group]! ** 2;
    }
  }
  const spread = sum(squares) - sum(totals.map((total) => total ** 2)) / stages.length;
  return Math.sqrt(Math.max(0, spread) / (stages.length - 1)) / items;
}

/**
 * Stages from before a task was learned are not shuffled in: a task that stood near zero would pass its learning off
 * as noise. They count as chances for a peak only where they are within reach of it.
 */
export function noiseFloor(
  terms: readonly Term[],
  stage: number,
  samples: readonly (Sample | undefined)[],
  scores: readonly (readonly (number | null)[])[],
): number | null {
  if (terms.length === 0) return null;
  normals ??= Float64Array.from(range(DRAWS), (draw) => normalQuantile((draw + 0.5) / DRAWS));
  const totals = new Float64Array(DRAWS);
  for (const { task, candidates, sinceLearned, peakStage } of terms) {
    const sample = samples[task];
    const shuffled = [...(sinceLearned.length > 0 ? sinceLearned : candidates), stage];
    if (!sample || peakStage === undefined || !shuffled.every((one) => sample.scores[one]?.length)) return null;
    const error = shuffledError(sample, shuffled);
    const lowest = scores[peakStage]![task]! - WITHIN_REACH * error;
    const chances = candidates.filter((one) => shuffled.includes(one) || scores[one]![task]! >= lowest).length;
    let counter = scramble(task + 1);
    const normal = (): number => normals![scramble(counter++) % DRAWS]!;
    for (let draw = 0; draw < DRAWS; draw++) {
      let peak = normal();
      for (let chance = 1; chance < chances; chance++) peak = Math.max(peak, normal());
      totals[draw]! += error * (peak - normal());
    }
  }
  return totals.sort()[Math.floor(QUANTILE * DRAWS)]! / terms.length;
}
