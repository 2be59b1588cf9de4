/** Seeded random samples of a table's rows. */
import { range, scramble, sum } from '../common/numbers';

/** Each row draws a rank from the seed and its position alone. No two are the same. */
function ranksOf(positions: readonly number[], seed: number): Uint32Array {
  const salt = scramble(seed + 0x9e3779b9);
  return Uint32Array.from(positions, (position) => scramble(scramble(position + 1) + salt));
}

/** Gives positions in file order. The lowest ranks are taken, so a larger sample contains every smaller one. */
export function sampleRows(rows: number, limit: number | undefined, seed: number): number[] {
  const positions = range(rows);
  if (limit === undefined || limit >= rows) return positions;
  const ranks = ranksOf(positions, seed);
  const highest = ranks.toSorted()[limit - 1]!;
  return positions.filter((position) => ranks[position]! <= highest);
}

/** Indices into a sample's `positions`, in the order in which a rising limit takes them in. */
export function drawingOrder(positions: readonly number[], seed: number): number[] {
  const ranks = ranksOf(positions, seed);
  return range(positions.length).sort((a, b) => ranks[a]! - ranks[b]!);
}

/** A sample spreads over this many runs before any of them grows. */
const FIRST_RUNS = 10;

/**
 * Takes the first rows of groups of these sizes, which are drawn at random. The rows come in the order in which a rising
 * limit takes them in. Past ten runs of ten, the runs grow in number as they grow in length.
 */
export function sampleRuns(sizes: readonly number[], limit: number, seed: number): { group: number; row: number }[] {
  const groups = drawingOrder(range(sizes.length), seed);
  const wanted = Math.min(limit, sum(sizes));
  const drawn: { group: number; row: number }[] = [];
  for (let depth = 0; drawn.length < wanted; depth++) {
    const added = depth >= FIRST_RUNS ? groups[depth] : undefined;
    if (added !== undefined) for (const row of range(Math.min(depth, sizes[added]!))) drawn.push({ group: added, row });
    for (const group of groups.slice(0, Math.max(FIRST_RUNS, depth + 1)))
      if (depth < sizes[group]!) drawn.push({ group, row: depth });
  }
  return drawn.slice(0, limit);
}
