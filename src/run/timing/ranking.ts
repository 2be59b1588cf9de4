/** The order in which a run tries a machine's devices. It follows their measured speed, since a weak GPU can lose to the CPU. */
import { version } from '../../../package.json';
import { shortHash } from '../../common/hash';
import { usualCost } from '../../engine/cost/speed';
import type { DeviceKind } from '../../requests/engine';
import type { Speed } from '../../requests/speed';

/** The default precision. */
export const RANKED_AT = 'q8';

export type Speeds = Partial<Record<DeviceKind, Speed>>;

/** `hardware` is whatever tells this machine from another that shares the store. Another release measures again. */
export const rankingKey = (...hardware: unknown[]): Promise<string> => shortHash([version, hardware]);

/** The measured devices, the fastest first, and then the rest of `usual`. Any other device is kept only if it is the fastest. */
export function ranked(usual: readonly DeviceKind[], speeds: Speeds): DeviceKind[] {
  const measured = (Object.keys(speeds) as DeviceKind[]).sort((a, b) => usualCost(speeds[a]!) - usualCost(speeds[b]!));
  return [...new Set([...measured.filter((kind, place) => place === 0 || usual.includes(kind)), ...usual])];
}
