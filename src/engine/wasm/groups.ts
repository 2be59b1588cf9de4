import { range } from '../../common/numbers';
import { LANES } from './kernels/protocol';

/** For each tile of queries, which lanes see each row, where a row sees only the rows of its own group. */
export function groupLanes(groups: readonly number[]): Uint8Array[] {
  return range(Math.ceil(groups.length / LANES)).map((tile) => {
    const lanesOf: number[] = [];
    groups.slice(tile * LANES, (tile + 1) * LANES).forEach((group, lane) => {
      lanesOf[group] = (lanesOf[group] ?? 0) | (1 << lane);
    });
    return Uint8Array.from(groups, (group) => lanesOf[group] ?? 0);
  });
}
