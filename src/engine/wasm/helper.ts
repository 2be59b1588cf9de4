/** The threads that help the main one to run the kernels. */
import type { Kernel } from './kernels/protocol';

export interface HelperOrder {
  module: WebAssembly.Module;
  imports: { env: { memory: WebAssembly.Memory } };
  /** The thread's number, counted from 1. */
  helper: number;
}

/** Resolves once the thread runs. It must be awaited, because a browser starts no thread while its parent is busy. */
export type StartHelper = (order: HelperOrder) => Promise<unknown>;

/** The exports of kernels/threads.ts. */
export interface Exports {
  run(kernel: Kernel, parts: number, isShared: boolean, scratch: number, scratchBytes: number): boolean;
  serve(helper: number): void;
  giveUp(): void;
}

/** A helper thread's whole code. Node gets it as text, so it must use nothing outside itself. */
export function help({ module, imports, helper }: HelperOrder): void {
  const kernels = new WebAssembly.Instance(module, imports).exports as unknown as Exports;
  try {
    kernels.serve(helper);
  } finally {
    kernels.giveUp();
  }
}
