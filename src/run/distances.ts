/** How far a stage's weights lie from the first stage's. A distance is measured once and then kept in the store. */
import { measure } from '../engine/weights/distance';
import { distanceKey, type ResponseStore, type StoredDistance } from '../store/responses';
import { checkStoredCopies, missingFiles } from './downloads';
import { hasWeights, type ModelStage, type StageIdentity } from './stages/source';

export type HashedStage = ModelStage & { identity: StageIdentity };

/** Reads the weights only if `onShare` is given. The result is undefined if the two stages cannot be compared. */
export async function findDistance(
  first: HashedStage,
  stage: HashedStage,
  store: ResponseStore,
  onShare?: (share: number) => void,
): Promise<StoredDistance | undefined> {
  if (!hasWeights(first) || !hasWeights(stage)) return undefined;
  // Comparing a stage with itself reads nothing, and gives a zero for each layer.
  if (stage.identity.weightsHash === first.identity.weightsHash) return measure(first.assembly, first.assembly);
  const key = await distanceKey(first.identity.weightsHash, stage.identity.weightsHash);
  const known = await store.getDistance(key);
  if (known || !onShare) return known;
  const files = [first, stage].flatMap(({ checkpoint }) => checkpoint.files);
  const weights = files.filter(({ values }) => values);
  // A distance is not worth a download that the user was not told of.
  if ((await missingFiles(weights)).length > 0) return undefined;
  await checkStoredCopies(weights);
  const measured = await measure(first.assembly, stage.assembly, onShare);
  // If it cannot be stored, it is only measured again next time.
  if (measured) await store.putDistance(key, measured).catch(() => undefined);
  return measured;
}
