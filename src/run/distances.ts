/** How far a stage's weights lie from the first stage's. A distance is measured once and then kept in the store. */
import { sum } from '../common/numbers';
import { compare, measure } from '../engine/weights/distance';
import { distanceKey, type ResponseStore, type StoredDistance } from '../store/responses';
import { checkStoredCopies, missingFiles } from './downloads';
import { hasWeights, type ModelStage, type StageIdentity } from './stages/source';

export type HashedStage = ModelStage & { identity: StageIdentity };
type OnShare = (share: number) => void;

async function distanceBetween(a: ModelStage, b: ModelStage, onShare: OnShare): Promise<StoredDistance | undefined> {
  const comparison = hasWeights(a) && hasWeights(b) && compare(a.assembly, b.assembly);
  if (!comparison) return undefined;
  const { byLayer, checksum } = await measure(comparison, onShare);
  const total = Math.sqrt(sum(byLayer.map(({ distance }) => distance ** 2)));
  const { tokensLeftOut } = comparison;
  return { distance: { total, byLayer, ...(tokensLeftOut > 0 && { tokensLeftOut }) }, checksum };
}

/** Reads the weights only if `onShare` is given. The result is undefined if the two stages cannot be compared. */
export async function findDistance(
  first: HashedStage,
  stage: HashedStage,
  store: ResponseStore,
  onShare?: OnShare,
): Promise<StoredDistance | undefined> {
  // Comparing a stage with itself reads nothing, and gives a zero for each layer.
  if (stage.identity.weightsHash === first.identity.weightsHash) return distanceBetween(first, first, () => undefined);
  const key = await distanceKey(first.identity.weightsHash, stage.identity.weightsHash);
  const known = await store.getDistance(key);
  if (known || !onShare) return known;
  const files = [first, stage].flatMap(({ checkpoint }) => checkpoint.files);
  const weights = files.filter(({ name }) => name.endsWith('.safetensors'));
  // A distance is not worth a download that the user was not told of.
  if ((await missingFiles(weights)).length > 0) return undefined;
  await checkStoredCopies(weights);
  const measured = await distanceBetween(first, stage, onShare);
  // If it cannot be stored, it is only measured again next time.
  if (measured) await store.putDistance(key, measured).catch(() => undefined);
  return measured;
}
