/** Seeded random samples of a table's rows. */
import { range, scramble } from '../common/numbers';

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
