import { range, scramble } from '../numbers';

/**
 * The positions of a seeded random sample, in file order. Each row draws a rank from the seed and its position alone,
 * and the lowest ranks are taken, so a larger limit contains every smaller one.
 */
export function sampleRows(rows: number, limit: number | undefined, seed: number): number[] {
  const positions = range(rows);
  if (limit === undefined || limit >= rows) return positions;
  const salt = scramble(seed + 0x9e3779b9);
  const ranks = Uint32Array.from(positions, (position) => scramble(scramble(position + 1) + salt));
  const highest = ranks.toSorted()[limit - 1]!;
  return positions.filter((position) => ranks[position]! <= highest);
}
