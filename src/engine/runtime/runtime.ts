/** One way to compute on one device, as the page or the command line hands it to the engine. */
import type * as Ort from 'onnxruntime-web';
import type { Device } from '../../requests/engine';
import { count } from '../../common/words';
import type { Machine } from '../wasm/machine';

export type OrtModule = Pick<typeof Ort, 'InferenceSession' | 'Tensor' | 'env'>;

interface AnyRuntime {
  device: Device;
  /** The most tokens in one pass. A graph's mask is dense, so a longer pass wastes more on attention. */
  passTokens: number;
  /** Passes are sized to take about so long, up to `passTokens`. */
  passMilliseconds?: number;
  /** The most answers that are generated together. In a graph, each wastes attention on all the others' tokens. */
  answersAtOnce: number;
  /** What the cache may hold beyond what the longest generation needs alone. */
  extraCacheBytes: number;
  /** Set by the run, so that its later stages do not repeat a known-answer check. */
  passedChecks?: Set<string>;
}

export interface OrtRuntime extends AnyRuntime {
  ort: OrtModule;
  sessionOptions: Ort.InferenceSession.SessionOptions;
  /** Rounded weights that take less than this as float32 are held so. */
  expandableBytes: number;
  /** The GPU that onnxruntime runs on, once it has a session. */
  gpu?(): GPUDevice;
  /** Set by the known-answer check, to take the path of a model that fused attention cannot run. */
  writesAttentionOut?: boolean;
  /** Rejects with what went wrong on a device that does not report it through onnxruntime. No output counts before. */
  checkHealth?(): Promise<void>;
  /** Rejects when the device is gone. */
  lost?: Promise<never>;
}

export interface KernelRuntime extends AnyRuntime {
  machine: Machine;
  /** Only a ready-made ONNX export needs it, so no other run downloads it. */
  importOrt(): Promise<OrtModule>;
}

export type Runtime = OrtRuntime | KernelRuntime;

export function wasmRuntime(machine: Machine, importOrt: () => Promise<OrtModule>): KernelRuntime {
  const runtime = `Ebbline's kernels${machine.isRelaxed ? ' with relaxed SIMD' : ''}`;
  return {
    machine,
    importOrt,
    device: { kind: 'wasm', detail: count(machine.threads, 'thread'), runtime },
    passTokens: 256,
    answersAtOnce: 16,
    extraCacheBytes: 256e6,
  };
}

/** onnxruntime on the same device. */
export async function ortOf(runtime: Runtime): Promise<OrtRuntime> {
  if ('ort' in runtime) return runtime;
  const { machine, importOrt, device, ...limits } = runtime;
  const ort = await importOrt();
  ort.env.wasm.numThreads = machine.threads;
  return {
    ...limits,
    ort,
    device: { ...device, runtime: `onnxruntime-web ${ort.env.versions.web}` },
    sessionOptions: { executionProviders: ['wasm'] },
    expandableBytes: 0,
  };
}
