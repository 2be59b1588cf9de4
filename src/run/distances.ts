/** Each stage's distance from the first: from the store where it is there, and else from the weights. */
import { compare, measure } from '../engine/checkpoint/distance';
import { sum } from '../numbers';
import { distanceKey, type ResponseStore, type StoredDistance } from '../store/responses';
import { missingFiles } from './downloads';
import type { OpenStage } from './stages';

export interface Measurable extends OpenStage {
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
export async function findDistance(
  first: Measurable,
  stage: Measurable,
  store: ResponseStore,
  onShare: (share: number) => void,
): Promise<StoredDistance | undefined> {
  const known = await knownDistance(first, stage, store);
  if (known) return known;
  const weights = [first, stage].flatMap(({ checkpoint }) => checkpoint.files);
  if ((await missingFiles(weights.filter(({ name }) => name.endsWith('.safetensors')))).length > 0) return undefined;
  const measured = await distanceBetween(first, stage, onShare);
  // One that cannot be stored is still right, and is measured again next time.
  const key = await distanceKey(first.weightsHash, stage.weightsHash);
  if (measured) await store.putDistance(key, measured).catch(() => undefined);
  return measured;
}
