/**
 * Every layer's keys and values, in pages. A token keeps its place until it is dropped, so nothing is ever moved.
 * A place is the address of the token's first key. Its others lie at offsets that are the same for all tokens.
 */
import { range } from '../../common/numbers';
import type { Heap, Span } from './heap';
import { PAGE_TOKENS } from './kernels/protocol';

export interface CacheShape {
  layers: number;
  heads: number;
  /** Of one head. */
  width: number;
}

/** Attention reads channels four at a time, and so a little beyond a page's last. */
const OVERREAD_BYTES = 16;

export const slotBytesOf = ({ layers, heads, width }: CacheShape): number => layers * 2 * heads * width * 4;

export function offsetsIn({ heads, width }: CacheShape, layer: number): { keys: number; values: number } {
  const bytes = heads * PAGE_TOKENS * width * 4;
  return { keys: 2 * layer * bytes, values: (2 * layer + 1) * bytes };
}

export class Cache {
  /** By slot. */
  places: number[] = [];
  private readonly pages: Span[] = [];

  constructor(
    private readonly heap: Heap,
    private readonly shape: CacheShape,
  ) {}

  /** The lowest free places are taken, so that neighbours mostly lie side by side. */
  add(tokens: number): void {
    const { pages, places, shape } = this;
    while (pages.length * PAGE_TOKENS < places.length + tokens) {
      pages.push(this.heap.allocate(PAGE_TOKENS * slotBytesOf(shape) + OVERREAD_BYTES));
    }
    const taken = new Set(places);
    const all = pages.flatMap(({ address }) => range(PAGE_TOKENS).map((token) => address + token * shape.width * 4));
    this.places = places.concat(all.filter((place) => !taken.has(place)).slice(0, tokens));
  }

  keep(slots: readonly number[]): void {
    this.places = slots.map((slot) => this.places[slot]!);
  }

  free(): void {
    for (const page of this.pages.splice(0)) this.heap.free(page);
  }
}
