/** The compiled kernels, with their memory and their threads. */
import { plain, relaxed } from '#kernels';
import { range } from '../../common/numbers';
import { crash } from '../faults';
import { Heap, HeapBuffer, roundedUp } from './heap';
import type { Exports, StartHelper } from './helper';
import { ARGUMENTS, MOST_ARGUMENTS, type Kernel } from './kernels/protocol';

const decoded = (base64: string): Uint8Array<ArrayBuffer> =>
  Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));

export class Machine {
  readonly heap = new Heap();
  /** Holds values on their way in or out. Anyone may overwrite it after an `await`. */
  readonly staging = new HeapBuffer(this.heap);
  readonly isRelaxed: boolean;
  threads = 1;
  private readonly module: WebAssembly.Module;
  private readonly imports = { env: { memory: this.heap.memory } };
  private readonly exports: Exports;
  private readonly given = new Float64Array(this.heap.memory.buffer, ARGUMENTS, MOST_ARGUMENTS);
  private readonly scratch = new HeapBuffer(this.heap);
  private scratchBytes = 0;

  /** `kernels` are the compiled module in base 64. */
  constructor(kernels: string) {
    this.isRelaxed = kernels !== plain;
    this.module = new WebAssembly.Module(decoded(kernels));
    this.exports = new WebAssembly.Instance(this.module, this.imports).exports as unknown as Exports;
  }

  async withThreads(threads: number, startHelper: StartHelper): Promise<Machine> {
    const { module, imports } = this;
    this.threads = threads;
    await Promise.all(range(threads - 1).map((index) => startHelper({ module, imports, helper: index + 1 })));
    return this;
  }

  /** Gives each thread at least this much memory of its own. */
  reserveScratch(bytes: number): void {
    if (bytes <= this.scratchBytes) return;
    this.scratchBytes = 0;
    this.scratch.reserve(this.threads * roundedUp(bytes, 4096));
    this.scratchBytes = roundedUp(bytes, 4096);
  }

  /** `given` are the kernel's parameters after the part and the scratch memory, as kernels/threads.ts passes them. */
  run(kernel: Kernel, parts: number, ...given: number[]): void {
    this.given.set(given);
    const isShared = this.threads > 1 && parts > 1;
    const isDone = this.exports.run(kernel, parts, isShared, this.scratch.address, this.scratchBytes);
    if (!isDone) throw crash('one of its threads failed');
  }
}

/** Only this function names the relaxed kernels, so a worker that runs no model does not download them. */
export const fastestMachine = (): Machine => new Machine(WebAssembly.validate(decoded(relaxed)) ? relaxed : plain);

let lone: Machine | undefined;

/** One thread for work on weights and pixels. It uses no relaxed SIMD, so every device gets exactly the same values. */
export const loneMachine = (): Machine => (lone ??= new Machine(plain));
