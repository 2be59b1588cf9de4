/** The KV cache and the attention mask, in the form that kernels/attention.ts takes. */
import { range } from '../../common/numbers';
import { cacheBytesPerToken, type Attention, type CacheShape } from '../../models/architectures/operations';
import type { Pass } from '../backend';
import { groupLanes } from './groups';
import { HeapBuffer, type Span } from './heap';
import { Kernel, KEYS_AT_ONCE, LANES, PAGE_TOKENS } from './kernels/protocol';
import type { Machine } from './machine';

interface Rows {
  address: number;
  stride: number;
}

/** A sparse mask. A tile is `LANES` queries, and its list names each key that it sees and the lanes that see it. */
interface Mask {
  buffer: HeapBuffer;
  tiles: number;
  /** The most keys in one list. */
  longest: number;
}

/** The kernel reads channels four at a time, and so a little beyond the end of a page. */
const OVERREAD_BYTES = 16;
const ALL_LANES = 2 ** LANES - 1;

/** `lanes` has a bit for each lane that sees a slot. The list is padded with entries that no lane sees. */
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

/** Writes each tile's offset and length, and then the lists. Tiles that have the very same list share it. */
function writeMask(buffer: HeapBuffer, lists: readonly Uint32Array[]): Mask {
  const starts = new Map<Uint32Array, number>();
  let [end, longest] = [2 * lists.length, 0];
  for (const list of new Set(lists)) {
    starts.set(list, end);
    [end, longest] = [end + list.length, Math.max(longest, list.length / 2)];
  }
  const words = buffer.integers(end);
  lists.forEach((list, tile) => words.set([4 * starts.get(list)!, list.length / 2], 2 * tile));
  for (const [list, start] of starts) words.set(list, start);
  return { buffer, tiles: lists.length, longest };
}

/** A paged KV cache. A token keeps its address until it is dropped, so nothing is ever moved. */
export class KvCache {
  /** By slot, the address of a token's first key. Its other keys and values lie at offsets that all tokens share. */
  private addresses: number[] = [];
  private readonly pages: Span[] = [];
  /** The addresses of the current pass's tokens. */
  private readonly fresh: HeapBuffer;
  /** The current pass's masks. Layers share one if they have the same window and the same rows. */
  private readonly masks = new Map<string, Mask>();
  private firstFresh = 0;

  constructor(
    private readonly machine: Machine,
    private readonly shape: CacheShape,
  ) {
    this.fresh = new HeapBuffer(machine.heap);
  }

  /** Begins a pass. It takes the lowest free addresses, so that neighbouring tokens mostly lie side by side. */
  add(tokens: number): void {
    const { pages, addresses, shape } = this;
    while (pages.length * PAGE_TOKENS < addresses.length + tokens) {
      pages.push(this.machine.heap.allocate(PAGE_TOKENS * cacheBytesPerToken(shape) + OVERREAD_BYTES));
    }
    const taken = new Set(addresses);
    const all = pages.flatMap(({ address }) =>
      range(PAGE_TOKENS).map((token) => address + token * shape.headWidth * 4),
    );
    const fresh = all.filter((address) => !taken.has(address)).slice(0, tokens);
    this.fresh.integers(tokens).set(fresh);
    [this.firstFresh, this.addresses] = [addresses.length, addresses.concat(fresh)];
  }

  /** Stores the keys and values of all the pass's tokens. */
  store(layer: number, keys: Rows, values: Rows): void {
    const { machine, shape, fresh } = this;
    const rows = this.addresses.length - this.firstFresh;
    for (const [half, { address, stride }] of [keys, values].entries()) {
      machine.run(
        Kernel.Store,
        shape.heads,
        address,
        rows,
        stride,
        shape.headWidth,
        fresh.address,
        this.offset(layer, half),
      );
    }
  }

  /** `queries` holds the `active` rows of the pass. */
  attend(layer: number, attention: Attention, queries: Rows, pass: Pass, active: number[], out: number): void {
    const { heads, headWidth: width } = this.shape;
    const { buffer, tiles, longest } = this.maskFor(attention, pass, active);
    this.machine.reserveScratch(4 * LANES * (4 + width + longest));
    // prettier-ignore
    this.machine.run(
      Kernel.Attend, tiles * heads,
      queries.address, active.length, queries.stride, attention.heads / heads, width,
      buffer.address, this.offset(layer, 0), this.offset(layer, 1), attention.scale, attention.cap ?? 0, out,
    );
  }

  /** Ends a pass. */
  keep(slots: readonly number[]): void {
    this.addresses = slots.map((slot) => this.addresses[slot]!);
    for (const { buffer } of this.masks.values()) buffer.free();
    this.masks.clear();
  }

  free(): void {
    this.keep([]);
    this.fresh.free();
    for (const page of this.pages.splice(0)) this.machine.heap.free(page);
  }

  /** In a page, each layer has its keys (half 0) and then its values (half 1). */
  private offset(layer: number, half: number): number {
    return (2 * layer + half) * this.shape.heads * PAGE_TOKENS * this.shape.headWidth * 4;
  }

  private maskFor(attention: Attention, { parents, groups }: Pass, active: number[]): Mask {
    const { heads, window, isBidirectional, isGrouped } = attention;
    const key = `${window} ${active.length} ${isGrouped}`;
    if (this.masks.has(key)) return this.masks.get(key)!;
    const [slots, group] = [active.map((row) => this.firstFresh + row), heads / this.shape.heads];
    const toList = (lanes: Uint8Array): Uint32Array => listOf(lanes, this.addresses);
    const lists = isGrouped
      ? groupLanes(groups!).map((lanes) => toList(lanes).slice())
      : isBidirectional
        ? Array(Math.ceil((slots.length * group) / LANES)).fill(toList(new Uint8Array(slots.length).fill(ALL_LANES)))
        : causalLanes(parents, slots, group, window).map(toList);
    const mask = writeMask(new HeapBuffer(this.machine.heap), lists);
    this.masks.set(key, mask);
    return mask;
  }
}
