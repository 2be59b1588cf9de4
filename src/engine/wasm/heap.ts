/** An allocator for the kernels' memory. WASM never returns memory, so what one checkpoint frees serves the next. */
import { WASM_BYTES } from '../runtime/capacity';

const PAGE_BYTES = 2 ** 16;
const MOST_PAGES = WASM_BYTES / PAGE_BYTES;
/** Growing interrupts every thread, so it is done in large steps. A page takes no memory until it is written. */
const PAGES_AT_ONCE = 2 ** 9;
const CACHE_LINE = 64;

export interface Span {
  address: number;
  bytes: number;
}

export const roundedUp = (value: number, step: number): number => Math.ceil(value / step) * step;

export class Heap {
  /** The first page holds the kernels' arguments and constants. */
  readonly memory = new WebAssembly.Memory({ initial: 1, maximum: MOST_PAGES, shared: true });
  /** The free spans below `top`, in rising order. No two of them touch. */
  private readonly gaps: Span[] = [];
  /** Nothing from this address on was ever allocated. */
  private top = PAGE_BYTES;

  /** The span is filled with zeros. */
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
    // The last page stays free, so that no kernel's end address overflows to 0.
    if (needed >= MOST_PAGES) throw new Error('out of memory: WASM holds at most 4 GB');
    if (needed > pages) this.memory.grow(Math.min(MOST_PAGES, roundedUp(needed, PAGES_AT_ONCE)) - pages);
    this.top += bytes;
    return { address: this.top - bytes, bytes };
  }
}

/** A span that grows on demand. It loses its contents when it grows. */
export class HeapBuffer {
  private span: Span = { address: 0, bytes: 0 };

  constructor(private readonly heap: Heap) {}

  get address(): number {
    return this.span.address;
  }

  reserve(bytes: number): number {
    if (bytes > this.span.bytes) {
      this.free();
      this.span = this.heap.allocate(bytes);
    }
    return this.span.address;
  }

  integers(length: number): Uint32Array {
    return this.heap.integers(this.reserve(4 * length), length);
  }

  free(): void {
    this.heap.free(this.span);
    this.span = { address: 0, bytes: 0 };
  }
}
