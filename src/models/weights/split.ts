/** Finds the adapters in a formula, so that they can run beside their base. */
import { sum } from '../../common/numbers';
import type { Formula, LowRank, Stored } from './formula';

export interface Split<File> {
  base: Formula<File>;
  /** Of each, only the factors, the scale and `isTransposed` count. */
  updates: LowRank<File>[];
}

const splits = new WeakMap<Formula<unknown>, Split<unknown>>();

/** A linear merge of adapters on one base is that base with their updates, each scaled by its weight. */
function splitSum<File>(parts: readonly Split<File>[], weights: readonly number[]): Split<File> | undefined {
  const { base } = parts[0]!;
  if (Math.abs(sum(weights) - 1) > 1e-9 || parts.some((part) => part.base !== base)) return undefined;
  // The parts may have updates in common, which would otherwise double with every merge of merges.
  const byFactor = new Map<Stored<File>, LowRank<File>>();
  parts.forEach(({ updates }, part) => {
    for (const update of updates) {
      const scale = (byFactor.get(update.of[1])?.scale ?? 0) + weights[part]! * update.scale;
      byFactor.set(update.of[1], { ...update, scale });
    }
  });
  return { base, updates: [...byFactor.values()] };
}

function split<File>(formula: Formula<File>): Split<File> | undefined {
  if (formula.kind === 'sum') return splitSum(formula.of.map(splitAdapters), formula.weights);
  if (formula.kind !== 'lowRank') return undefined;
  const { base, updates } = splitAdapters(formula.of[0]);
  return { base, updates: [...updates, formula] };
}

/** Parts a tensor into a base and the low-rank updates that are added to it. Any other formula is its own base. */
export function splitAdapters<File>(formula: Formula<File>): Split<File> {
  if (!splits.has(formula)) splits.set(formula, split(formula) ?? { base: formula, updates: [] });
  return splits.get(formula) as Split<File>;
}
