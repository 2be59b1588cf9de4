import type { Kernel } from './kernels/protocol';

export interface HelperOrder {
  module: WebAssembly.Module;
  imports: { env: { memory: WebAssembly.Memory } };
  /** From 1. */
  helper: number;
}

/** Resolves once the thread runs. A browser starts none while its maker is busy. */
export type StartHelper = (order: HelperOrder) => Promise<unknown>;

/** Of kernels/threads.ts. */
export interface Exports {
  run(kernel: Kernel, parts: number, isShared: boolean, scratch: number, scratchBytes: number): boolean;
  serve(helper: number): void;
  giveUp(): void;
}

/** All that a helper's thread runs. Node gets it as text, so it must name nothing outside itself. */
export function help({ module, imports, helper }: HelperOrder): void {
  const kernels = new WebAssembly.Instance(module, imports).exports as unknown as Exports;
  try {
    kernels.serve(helper);
  } finally {
    kernels.giveUp();
  }
}
