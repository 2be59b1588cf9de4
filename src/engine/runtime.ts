/** One build of onnxruntime on one device, as the page or the command line hands it to the engine. */
import type * as Ort from 'onnxruntime-web';
import type { Device } from '../requests/engine';
import { count } from '../words';

export type OrtModule = Pick<typeof Ort, 'InferenceSession' | 'Tensor' | 'env'>;

export interface OrtRuntime {
  ort: OrtModule;
  device: Device;
  sessionOptions: Ort.InferenceSession.SessionOptions;
  /** The most tokens in one pass. The mask is dense, so a longer pass wastes more on attention. */
  passTokens: number;
  /** The most answers that are generated together. Each wastes attention on all the others' tokens. */
  answersAtOnce: number;
  /** What the cache may hold beyond what the longest generation needs alone. */
  extraCacheBytes: number;
  /** Rounded weights that take less than this as float32 are held so. */
  expandableBytes: number;
  /** Takes its place where the engine will generate. */
  expandableToGenerate?: number;
  /** Set by the run. It changes speed and memory, and no response. */
  willGenerate?: boolean;
  /** Set by the run, so that its later stages do not repeat a known-answer check. */
  passedChecks?: Set<string>;
  /** Throws what went wrong on a device that does not report it through onnxruntime. */
  checkHealth?(): void;
}

export type Runtime = OrtRuntime;

export function wasmRuntime(ort: OrtModule, threads: number): Runtime {
  ort.env.wasm.numThreads = threads;
  return {
    ort,
    device: { kind: 'wasm', detail: count(threads, 'thread'), runtime: `onnxruntime-web ${ort.env.versions.web}` },
    sessionOptions: { executionProviders: ['wasm'] },
    passTokens: 256,
    answersAtOnce: 16,
    extraCacheBytes: 256e6,
    expandableBytes: 0,
    // Here MatMulNBits expands every weight in every pass, and generation takes a pass for each token.
    expandableToGenerate: 700e6,
  };
}
