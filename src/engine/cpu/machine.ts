/** The compiled kernels, with their memory and their threads. */
import { plain, relaxed } from '#kernels';
import { Heap, Room, roundedUp } from './heap';
import type { Exports, HelperOrder } from './helper';
import { ARGUMENTS, MOST_ARGUMENTS, type Kernel } from './kernels/protocol';

const decoded = (base64: string): Uint8Array<ArrayBuffer> =>
  Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));

export class Machine {
  readonly heap = new Heap();
  readonly isRelaxed = WebAssembly.validate(decoded(relaxed));
  /** For values on their way in or out, between two awaits. */
  readonly staging = new Room(this.heap);
  private readonly kernels: Exports;
  private readonly given = new Float64Array(this.heap.memory.buffer, ARGUMENTS, MOST_ARGUMENTS);
  private readonly scratch = new Room(this.heap);
  private scratchBytes = 0;

  constructor(
    readonly threads = 1,
    startHelper?: (order: HelperOrder) => void,
  ) {
    const module = new WebAssembly.Module(decoded(this.isRelaxed ? relaxed : plain));
    const imports = { env: { memory: this.heap.memory } };
    this.kernels = new WebAssembly.Instance(module, imports).exports as unknown as Exports;
    for (let helper = 1; helper < threads; helper++) startHelper!({ module, imports, helper });
  }

  /** Gives each thread at least so much memory of its own. */
  reserveScratch(bytes: number): void {
    if (bytes <= this.scratchBytes) return;
    this.scratchBytes = 0;
    this.scratch.reserve(this.threads * roundedUp(bytes, 4096));
    this.scratchBytes = this.scratch.bytes / this.threads;
  }

  /** `given` are the kernel's parameters after the part and the scratch memory, as kernels/threads.ts passes them. */
  run(kernel: Kernel, parts: number, ...given: number[]): void {
    this.given.set(given);
    const isDone = this.kernels.run(
      kernel,
      parts,
      this.threads > 1 && parts > 1,
      this.scratch.address,
      this.scratchBytes,
    );
    if (!isDone) throw new Error('one of its threads failed');
  }
}
