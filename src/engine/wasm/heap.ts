/** The kernels' memory. WASM never gives any back, so what one checkpoint frees serves the next. */
import { WASM_BYTES } from '../runtime/capacity';

const PAGE_BYTES = 2 ** 16;
const MOST_PAGES = WASM_BYTES / PAGE_BYTES;
/** Each growth interrupts every thread. Pages take no memory before they are written. */
const PAGES_AT_ONCE = 2 ** 9;
const CACHE_LINE = 64;

export interface Span {
  address: number;
  bytes: number;
}

export const roundedUp = (value: number, step: number): number => Math.ceil(value / step) * step;

export class Heap {
  /** Its first page is the kernels' own. */
  readonly memory = new WebAssembly.Memory({ initial: 1, maximum: MOST_PAGES, shared: true });
  /** In rising order. No two touch. */
  private readonly gaps: Span[] = [];
  /** Nothing from here on was ever given out. */
  private top = PAGE_BYTES;

  /** Filled with zeros. */
  allocate(wanted: number): Span {
    const bytes = roundedUp(wanted, CACHE_LINE);
    const place = this.gaps.findIndex((gap) => gap.bytes >= bytes);
    const gap = this.gaps[place];
    if (!gap) return this.extend(bytes);
    const rest = { address: gap.address + bytes, bytes: gap.bytes - bytes };
    this.gaps.splice(place, 1, ...(rest.bytes > 0 ? [rest] : []));
    this.integers(gap.address, bytes / 4).fill(0);
    return { address: gap.address, bytes };
  }

  free({ address, bytes }: Span): void {
    if (bytes === 0) return;
    const place = this.gaps.findLastIndex((gap) => gap.address < address) + 1;
    this.gaps.splice(place, 0, { address, bytes });
    this.joinToNext(place);
    this.joinToNext(place - 1);
  }

  bytes(address = 0, length?: number): Uint8Array {
    return new Uint8Array(this.memory.buffer, address, length);
  }

  floats(address: number, length: number): Float32Array {
    return new Float32Array(this.memory.buffer, address, length);
  }

  integers(address: number, length: number): Uint32Array {
    return new Uint32Array(this.memory.buffer, address, length);
  }

  private joinToNext(place: number): void {
    const [gap, next] = [this.gaps[place], this.gaps[place + 1]];
    if (gap && gap.address + gap.bytes === next?.address) gap.bytes += this.gaps.splice(place + 1, 1)[0]!.bytes;
  }

  private extend(bytes: number): Span {
    const pages = this.memory.buffer.byteLength / PAGE_BYTES;
    const needed = Math.ceil((this.top + bytes) / PAGE_BYTES);
    // The last page stays free, so that no loop's end wraps round to 0.
    if (needed >= MOST_PAGES) throw new Error('out of memory: WASM holds at most 4 GB');
    if (needed > pages) this.memory.grow(Math.min(MOST_PAGES, roundedUp(needed, PAGES_AT_ONCE)) - pages);
    this.top += bytes;
    return { address: this.top - bytes, bytes };
  }
}

/** A span that grows to the most that was asked of it. It keeps nothing when it does. */
export class Room {
  private span: Span = { address: 0, bytes: 0 };

  constructor(private readonly heap: Heap) {}

  get address(): number {
    return this.span.address;
  }

  get bytes(): number {
    return this.span.bytes;
  }

  reserve(bytes: number): number {
    if (bytes > this.span.bytes) {
      this.free();
      this.span = this.heap.allocate(bytes);
    }
    return this.span.address;
  }

  write(integers: ArrayLike<number>): number {
    this.heap.integers(this.reserve(4 * integers.length), integers.length).set(integers);
    return this.address;
  }

  free(): void {
    this.heap.free(this.span);
    this.span = { address: 0, bytes: 0 };
  }
}
