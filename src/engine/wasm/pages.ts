/** A paged cache for vectors of one width. A token keeps its address until it is dropped, so nothing is ever moved. */
import { range } from '../../common/numbers';
import type { Cached } from '../cache-layout';
import { HeapBuffer, type Span } from './heap';
import { Kernel, PAGE_TOKENS } from './kernels/protocol';
import type { Machine } from './machine';

export interface Rows {
  address: number;
  stride: number;
}

/** The kernels read channels four at a time, and so a little beyond the end of a page. */
const OVERREAD_BYTES = 16;

export class Pages {
  /** By slot, the address of a token's first head, or 0 if it has none. The others lie at offsets that all tokens share. */
  addresses: number[] = [];
  /** The slot of the current pass's first token. */
  firstFresh = 0;
  private readonly spans: Span[] = [];
  /** The addresses of the current pass's tokens. */
  private readonly fresh: HeapBuffer;
  /** The current pass's tables for the kernels. */
  private readonly tables = new Map<string, HeapBuffer>();

  constructor(
    private readonly machine: Machine,
    private readonly shape: Cached,
  ) {
    this.fresh = new HeapBuffer(machine.heap);
  }

  /** Begins a pass. It takes the lowest free addresses, so that neighbouring tokens mostly lie side by side. */
  add(tokens: number): void {
    const { spans, addresses, shape } = this;
    const taken = new Set(addresses.filter(Boolean));
    while (spans.length * PAGE_TOKENS < taken.size + tokens) {
      spans.push(this.machine.heap.allocate(this.offsetOf(shape.heads) + OVERREAD_BYTES));
    }
    const all = spans.flatMap(({ address }) => range(PAGE_TOKENS).map((token) => address + token * shape.width * 4));
    const fresh = all.filter((address) => !taken.has(address)).slice(0, tokens);
    this.fresh.integers(tokens).set(fresh);
    [this.firstFresh, this.addresses] = [addresses.length, addresses.concat(fresh)];
  }

  /** Stores so many heads of all the pass's tokens. */
  store(firstHead: number, heads: number, { address, stride }: Rows): void {
    const { machine, shape, fresh } = this;
    const rows = this.addresses.length - this.firstFresh;
    machine.run(Kernel.Store, heads, address, rows, stride, shape.width, fresh.address, this.offsetOf(firstHead));
  }

  /** In a page, each head's vectors lie together. */
  offsetOf(head: number): number {
    return head * PAGE_TOKENS * this.shape.width * 4;
  }

  /** Gives the address of a table of integers. It is made once in a pass, and all layers with this key share it. */
  table(key: string, make: () => ArrayLike<number>): number {
    if (!this.tables.has(key)) {
      const [words, buffer] = [make(), new HeapBuffer(this.machine.heap)];
      buffer.integers(words.length).set(words);
      this.tables.set(key, buffer);
    }
    return this.tables.get(key)!.address;
  }

  /** Ends a pass. With `holding`, only those of the slots keep their vectors. */
  keep(slots: readonly number[], holding?: Set<number>): void {
    this.addresses = slots.map((slot) => (holding && !holding.has(slot) ? 0 : this.addresses[slot]!));
    for (const buffer of this.tables.values()) buffer.free();
    this.tables.clear();
  }

  free(): void {
    this.keep([]);
    this.fresh.free();
    for (const span of this.spans.splice(0)) this.machine.heap.free(span);
  }
}
