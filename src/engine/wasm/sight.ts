/** Which tokens each tile of queries sees, as the lists that kernels/attention.ts takes. */
import { range } from '../../common/numbers';
import { KEYS_AT_ONCE, LANES } from './kernels/protocol';

export interface Sight {
  /** For each tile: where its list starts, in bytes from the first of these, and its length. Then the lists. */
  words: Uint32Array;
  tiles: number;
  longest: number;
}

export interface Tree {
  /** By slot. */
  parents: readonly number[];
  places: readonly number[];
}

const ALL_LANES = 2 ** LANES - 1;

/** `lanes` has, for each slot, the lanes that see it. Entries that no lane sees fill up the list. */
function listOf(lanes: Uint8Array, places: readonly number[]): Uint32Array {
  const list = new Uint32Array(2 * (lanes.length + KEYS_AT_ONCE));
  let end = 0;
  for (let slot = 0; slot < lanes.length; slot++) {
    if (lanes[slot] === 0) continue;
    list[end++] = places[slot]!;
    list[end++] = lanes[slot]!;
  }
  for (; end % (2 * KEYS_AT_ONCE) > 0; end += 2) list[end] = list[0]!;
  return list.subarray(0, end);
}

/** Tiles that have the very same list share it. */
function joined(lists: readonly Uint32Array[]): Sight {
  const starts = new Map<Uint32Array, number>();
  let [end, longest] = [2 * lists.length, 0];
  for (const list of new Set(lists)) {
    starts.set(list, end);
    [end, longest] = [end + list.length, Math.max(longest, list.length / 2)];
  }
  const words = new Uint32Array(end);
  lists.forEach((list, tile) => words.set([4 * starts.get(list)!, list.length / 2], 2 * tile));
  for (const [list, start] of starts) words.set(list, start);
  return { words, tiles: lists.length, longest };
}

/** Each of `slots` has `group` queries, which see it and its ancestors, `window` tokens in all. */
export function sightInTree({ parents, places }: Tree, slots: readonly number[], group: number, window: number): Sight {
  const queries = slots.length * group;
  const lists = range(Math.ceil(queries / LANES)).map((tile) => {
    const lanes = new Uint8Array(parents.length);
    const [first, end] = [tile * LANES, Math.min(queries, (tile + 1) * LANES)];
    for (let row = Math.floor(first / group); row * group < end; row++) {
      const [from, to] = [Math.max(first, row * group) - first, Math.min(end, (row + 1) * group) - first];
      const own = (1 << to) - (1 << from);
      for (let slot = slots[row]!, seen = 0; slot >= 0 && seen < window; slot = parents[slot]!, seen++) {
        lanes[slot]! |= own;
      }
    }
    return listOf(lanes, places);
  });
  return joined(lists);
}

export function sightOfAll(places: readonly number[]): Sight {
  const list = listOf(new Uint8Array(places.length).fill(ALL_LANES), places);
  return joined(range(Math.ceil(places.length / LANES)).map(() => list));
}
