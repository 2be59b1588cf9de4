/** What real runs took, as multiples of their price. They mend what a short measurement and a count cannot know. */
import { median } from '../../common/numbers';

/** By `paceKey`. */
export type Paces = Record<string, number>;

/** A run that was further off than this was probably put to sleep. */
const LARGEST_CORRECTION = 3;

export function paceKey(work: 'load' | 'score' | 'distance', model: string, benchmark = ''): string {
  return `${work} ${model}/${benchmark}`;
}

/** A benchmark that has not run yet takes the pace of the model's others. */
export function paceFor(paces: Paces, key: string): number {
  const family = key.slice(0, key.indexOf('/') + 1);
  const alike = Object.entries(paces).flatMap(([other, pace]) => (other.startsWith(family) ? pace : []));
  return paces[key] ?? (alike.length > 0 ? median(alike) : 1);
}

/** `corrections` are those of a run that was priced with `paces`. */
export function corrected(paces: Paces, corrections: Paces): Paces {
  const changed = Object.entries(corrections).map(([key, factor]) => [
    key,
    paceFor(paces, key) * Math.min(LARGEST_CORRECTION, Math.max(1 / LARGEST_CORRECTION, factor)),
  ]);
  return { ...paces, ...Object.fromEntries(changed) };
}
