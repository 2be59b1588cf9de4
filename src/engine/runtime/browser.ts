import type { DeviceKind } from '../../requests/engine';
import type { StartHelper } from '../wasm/helper';
import { Machine } from '../wasm/machine';
import { wasmRuntime, type Runtime } from './runtime';
import { webGpuRuntime } from './webgpu';

/** More threads than this gain little on matrices of a small model, and would take the slow cores too. */
const MOST_THREADS = 8;

export async function browserRuntime(kind: DeviceKind, startHelper: StartHelper): Promise<Runtime> {
  if (kind === 'webgpu') return webGpuRuntime();
  const threads = crossOriginIsolated ? Math.min(MOST_THREADS, navigator.hardwareConcurrency) : 1;
  // On demand: onnxruntime's threads start by running this worker's script again, and must find it idle.
  return wasmRuntime(await Machine.withThreads(threads, startHelper), () => import('onnxruntime-web/wasm'));
}
