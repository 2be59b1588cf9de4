/**
 * The noise floor is the 95th percentile of F_t when nothing truly changed. If each item's scores are shuffled among the
 * stages, the stages' means become independent normal draws around one value. Drawing those directly costs the same for
 * any number of items.
 */
import { range, scramble, sum } from '../../common/numbers';
import type { ExplainedTerm } from '../continual';
import { normalQuantile } from './inference';
import type { Sample } from './samples';

const DRAWS = 2000;
const QUANTILE = 0.95;
/** Two stages' means lie within this many standard errors of each other 19 times in 20. */
const WITHIN_REACH = 2.8;

let normals: Float64Array | undefined;

/** The standard error of one stage's mean, if the items' scores were shuffled among these stages. */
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
 * Stages from before a task was learned are not shuffled, or the learning itself would count as noise. They count as
 * chances for a peak only if their score is within reach of it.
 */
export function noiseFloor(
  terms: readonly ExplainedTerm[],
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
