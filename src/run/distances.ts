/** How far a stage's weights lie from the first stage's. A distance is measured once and then kept in the store. */
import { measure } from '../engine/weights/distance';
import { distanceKey, type ResponseStore, type StoredDistance } from '../store/responses';
import { checkStoredCopies, missingFiles } from './downloads';
import { hasWeights, type ModelStage, type StageIdentity } from './stages/source';

export type HashedStage = ModelStage & { identity: StageIdentity };

/** Two ways of measuring the same weights differ by less than this share, which is float32's rounding of an update. */
const SAME_DISTANCE = 1e-5;

type Measurable = { identity?: StageIdentity; distance?: StoredDistance };

/** Whether other files may hold the same weights as this stage's, which only checksums can settle. */
export function needsChecksum({ identity, distance: own }: Measurable, stages: readonly Measurable[]): boolean {
  if (!own || own.checksum !== undefined) return false;
  const { total } = own.distance;
  return stages.some(
    ({ identity: other, distance }) =>
      other?.weightsHash !== identity?.weightsHash &&
      distance !== undefined &&
      Math.abs(distance.distance.total - total) <= SAME_DISTANCE * total,
  );
}

/** Reads the weights only if `onShare` is given. The result is undefined if the two stages cannot be compared. */
export async function findDistance(
  first: HashedStage,
  stage: HashedStage,
  store: ResponseStore,
  onShare?: (share: number) => void,
  withChecksum = false,
): Promise<StoredDistance | undefined> {
  if (!hasWeights(first) || !hasWeights(stage)) return undefined;
  // Comparing a stage with itself reads nothing, and gives a zero for each layer.
  if (stage.identity.weightsHash === first.identity.weightsHash)
    return measure(first.assembly, first.assembly, undefined, true);
  const key = await distanceKey(first.identity.weightsHash, stage.identity.weightsHash);
  const known = await store.getDistance(key);
  if (!onShare || (known && (!withChecksum || known.checksum !== undefined))) return known;
  const files = [first, stage].flatMap(({ checkpoint }) => checkpoint.files);
  const weights = files.filter(({ values }) => values);
  // A distance is not worth a download that the user was not told of.
  if ((await missingFiles(weights)).length > 0) return known;
  await checkStoredCopies(weights);
  const measured = await measure(first.assembly, stage.assembly, onShare, withChecksum);
  // If it cannot be stored, it is only measured again next time.
  if (measured) await store.putDistance(key, measured).catch(() => undefined);
  return measured;
}
