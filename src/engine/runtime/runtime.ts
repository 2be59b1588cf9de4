/** A backend on one device, with the batch sizes that suit it. The page and the command line each make their own. */
import { count } from '../../common/words';
import type { Device } from '../../requests/engine';
import type { Backend } from '../backend';
import { loadDecoder, loadVisionPart } from '../onnx/backend';
import type { OrtModule } from '../onnx/feeds';
import { variantFor } from '../onnx/load';
import { loadProgram } from '../onnx/program';
import type { OrtSettings } from '../onnx/settings';
import { wasmBackend } from '../wasm/backend';
import type { Machine } from '../wasm/machine';

export type { OrtModule };

interface Settings {
  device: Device;
  /** The most tokens in one pass. ONNX's mask is dense, so a longer pass wastes more on attention. */
  passTokens: number;
  /** If set, passes are sized to take about this long, up to `passTokens`. */
  passMilliseconds?: number;
  /** The most answers in one batch. */
  answersAtOnce: number;
  /** What the KV cache may hold beyond what the longest generation needs alone. */
  extraCacheBytes: number;
  /** The run sets this, so that its later stages do not repeat a known-answer check. */
  passedChecks?: Set<string>;
  /** Fails the work with the device's own fault, where the device has a way to report one. */
  guard?<T>(work: Promise<T>): Promise<T>;
}

export interface Runtime extends Backend, Settings {
  /** onnxruntime on the same device, which a ready-made ONNX export needs. */
  withOrt(): Promise<OrtRuntime>;
}

export type OrtRuntime = Runtime & OrtSettings;

export const GPU_SIZES = {
  passTokens: 1024,
  // Windows resets a GPU that is busy with one piece of work for two seconds.
  passMilliseconds: 250,
  answersAtOnce: 32,
  extraCacheBytes: 512e6,
  dequantizedBytes: 0,
};

export function ortRuntime(settings: Settings & OrtSettings): OrtRuntime {
  async function withOrt(this: OrtRuntime): Promise<OrtRuntime> {
    return this;
  }
  return { ...settings, runsFused: false, variantFor, loadDecoder, loadVisionPart, loadProgram, withOrt };
}

/** `importOrt` is called only for an export, so that no other run downloads onnxruntime. */
export function wasmRuntime(machine: Machine, importOrt: () => Promise<OrtModule>): Runtime {
  const runtime = `Ebbline's kernels${machine.isRelaxed ? ' with relaxed SIMD' : ''}`;
  return {
    ...wasmBackend(machine),
    device: { kind: 'wasm', detail: count(machine.threads, 'thread'), runtime },
    passTokens: 256,
    answersAtOnce: 16,
    extraCacheBytes: 256e6,
    async withOrt() {
      const ort = await importOrt();
      ort.env.wasm.numThreads = machine.threads;
      const device = { ...this.device, runtime: `onnxruntime-web ${ort.env.versions.web}` };
      return ortRuntime({
        ...this,
        ort,
        device,
        sessionOptions: { executionProviders: ['wasm'] },
        dequantizedBytes: 0,
      });
    },
  };
}
