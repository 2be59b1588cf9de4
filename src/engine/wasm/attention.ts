/** The attention mask, in the form that kernels/attention.ts takes. It is sparse: see `listOf`. */
import { range } from '../../common/numbers';
import type { Attention } from '../../models/architectures/operations';
import type { Pass } from '../backend';
import type { Place } from './cache';
import { groupLanes } from './groups';
import { Kernel, KEYS_AT_ONCE, LANES } from './kernels/protocol';
import type { Machine } from './machine';
import type { Rows } from './pages';

const ALL_LANES = 2 ** LANES - 1;

/**
 * A tile is `LANES` queries, and its list names each key that it sees and the lanes that see it. `lanes` has a bit for
 * each lane that sees a slot. The list is padded with entries that no lane sees.
 */
function listOf(lanes: Uint8Array, addresses: readonly number[]): Uint32Array {
  const list = new Uint32Array(2 * (lanes.length + KEYS_AT_ONCE));
  let end = 0;
  for (let slot = 0; slot < lanes.length; slot++) {
    if (lanes[slot] === 0) continue;
    list[end++] = addresses[slot]!;
    list[end++] = lanes[slot]!;
  }
  for (; end % (2 * KEYS_AT_ONCE) > 0; end += 2) list[end] = list[0]!;
  return list.subarray(0, end);
}

/** For each tile, which lanes see each slot. Each of `slots` has `group` queries, which see it and its ancestors. */
function causalLanes(
  parents: readonly number[],
  slots: readonly number[],
  group: number,
  window: number,
): Uint8Array[] {
  const queries = slots.length * group;
  return range(Math.ceil(queries / LANES)).map((tile) => {
    const lanes = new Uint8Array(parents.length);
    const [first, end] = [tile * LANES, Math.min(queries, (tile + 1) * LANES)];
    for (let row = Math.floor(first / group); row * group < end; row++) {
      const [from, to] = [Math.max(first, row * group) - first, Math.min(end, (row + 1) * group) - first];
      const own = (1 << to) - (1 << from);
      for (let slot = slots[row]!, seen = 0; slot >= 0 && seen < window; slot = parents[slot]!, seen++) {
        lanes[slot]! |= own;
      }
    }
    return lanes;
  });
}

/** Each tile's offset and length, and then the lists. Tiles that have the very same list share it. */
function maskOf(lists: readonly Uint32Array[]): Uint32Array {
  const starts = new Map<Uint32Array, number>();
  let end = 2 * lists.length;
  for (const list of new Set(lists)) {
    starts.set(list, end);
    end += list.length;
  }
  const words = new Uint32Array(end);
  lists.forEach((list, tile) => words.set([4 * starts.get(list)!, list.length / 2], 2 * tile));
  for (const [list, start] of starts) words.set(list, start);
  return words;
}

/** A layer's place in the cache has its keys, and then its values. */
export function storeKeys({ pages, firstHead }: Place, { keyValueHeads }: Attention, keys: Rows, values: Rows): void {
  pages.store(firstHead, keyValueHeads, keys);
  pages.store(firstHead + keyValueHeads, keyValueHeads, values);
}

/** `queries` holds the `active` rows of the pass. */
export function attend(
  machine: Machine,
  { pages, firstHead }: Place,
  { heads, keyValueHeads, headWidth, scale, cap, window, isBidirectional, isGrouped }: Attention,
  queries: Rows,
  { parents, groups }: Pass,
  active: number[],
  out: number,
): void {
  const group = heads / keyValueHeads;
  const tiles = Math.ceil((active.length * group) / LANES);
  const mask = pages.table(`${window} ${group} ${active.length} ${isGrouped}`, () => {
    const slots = active.map((row) => pages.firstFresh + row);
    const toList = (lanes: Uint8Array): Uint32Array => listOf(lanes, pages.addresses);
    if (isGrouped) return maskOf(groupLanes(groups!).map((lanes) => toList(lanes).slice()));
    return maskOf(
      isBidirectional
        ? Array(tiles).fill(toList(new Uint8Array(slots.length).fill(ALL_LANES)))
        : causalLanes(parents, slots, group, window).map(toList),
    );
  });
  machine.reserveScratch(4 * LANES * (4 + headWidth + pages.addresses.length + KEYS_AT_ONCE));
  // prettier-ignore
  machine.run(
    Kernel.Attend, tiles * keyValueHeads,
    queries.address, active.length, queries.stride, group, headWidth,
    mask, pages.offsetOf(firstHead), pages.offsetOf(firstHead + keyValueHeads), scale, cap ?? 0, out,
  );
}
