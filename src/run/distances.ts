/** Each stage's distance from the first: from the store where it is there, and else from the weights. */
import { compare, measure } from '../engine/weights/distance';
import { isInputError } from '../common/errors';
import { range, stopwatch, sum } from '../common/numbers';
import { distanceKey, type ResponseStore, type StoredDistance } from '../store/responses';
import { checkStoredCopies, missingFiles } from './downloads';
import type { RunParts } from './parts';
import type { Activity } from './progress';
import type { OpenStage } from './stages/stages';

interface Measurable extends OpenStage {
  weightsHash: string;
}

/** Undefined where it would take reading the weights, or the two cannot be compared. */
export async function knownDistance(
  first: Measurable,
  stage: Measurable,
  store: ResponseStore,
): Promise<StoredDistance | undefined> {
  if (stage.weightsHash !== first.weightsHash) {
    return store.getDistance(await distanceKey(first.weightsHash, stage.weightsHash));
  }
  return distanceBetween(first, first, () => undefined);
}

async function distanceBetween(
  { assembly: a }: OpenStage,
  { assembly: b }: OpenStage,
  onShare: (share: number) => void,
): Promise<StoredDistance | undefined> {
  const comparison = a && b && compare(a, b);
  if (!comparison) return undefined;
  const { byLayer, checksum } = await measure(comparison, onShare);
  const total = Math.sqrt(sum(byLayer.map(({ distance }) => distance ** 2)));
  const { tokensLeftOut } = comparison;
  return { distance: { total, byLayer, ...(tokensLeftOut > 0 && { tokensLeftOut }) }, checksum };
}

/** Weights that are not at hand stay unmeasured: a distance is not worth a download that nobody was told of. */
async function findDistance(
  first: Measurable,
  stage: Measurable,
  store: ResponseStore,
  onShare: (share: number) => void,
): Promise<StoredDistance | undefined> {
  const known = await knownDistance(first, stage, store);
  if (known) return known;
  const weights = [first, stage].flatMap(({ checkpoint }) =>
    checkpoint.files.filter(({ name }) => name.endsWith('.safetensors')),
  );
  if ((await missingFiles(weights)).length > 0) return undefined;
  await checkStoredCopies(weights);
  const measured = await distanceBetween(first, stage, onShare);
  // One that cannot be stored is still right, and is measured again next time.
  const key = await distanceKey(first.weightsHash, stage.weightsHash);
  if (measured) await store.putDistance(key, measured).catch(() => undefined);
  return measured;
}

/** Those that the plan did not know. A trainer may have removed a checkpoint by now, which costs no score. */
export async function measureDistances(run: RunParts): Promise<void> {
  const { stages, study } = run.plan;
  const measurable = (stage: number): Measurable => ({ ...stages[stage]!.model!, ...run.ledger.identity(stage)! });
  const left = range(stages.length).filter(
    (stage) => [0, stage].every((one) => stages[one]!.model && !run.ledger.faults[one]) && !stages[stage]!.distance,
  );
  for (const [done, stage] of left.entries()) {
    const lap = stopwatch();
    let lastPercent = -1;
    const onShare = (share: number): void => {
      run.signal.throwIfAborted();
      if (Math.floor(share * 100) === lastPercent) return;
      lastPercent = Math.floor(share * 100);
      const activity: Activity = { kind: 'distance', stage, share };
      run.onProgress({ activity, share: (done + share) / left.length, secondsLeft: null });
    };
    try {
      run.ledger.distances[stage] = await findDistance(measurable(0), measurable(stage), run.store, onShare);
      if (lastPercent >= 0) run.estimator.recordDistance(stage, lap());
    } catch (error) {
      if (!isInputError(error)) throw error;
      const { name } = study.stages[stage]!;
      run.notify(`The distance of "${name}" from the first stage was not measured: ${error.message}`);
    }
  }
}
