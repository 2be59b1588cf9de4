import type { DeviceKind } from '../../requests/engine';
import type { StartHelper } from '../wasm/helper';
import { fastestMachine } from '../wasm/machine';
import { wasmRuntime, type Runtime } from './runtime';
import { webGpuRuntime } from './webgpu';

/** More threads gain little on a small model's matrices, and would run on the slow cores too. */
const MOST_THREADS = 8;

export async function browserRuntime(kind: DeviceKind, startHelper: StartHelper): Promise<Runtime> {
  if (kind === 'webgpu') return webGpuRuntime();
  // WebKitGTK calls a page isolated, and still gives it no shared memory.
  const threads = 'SharedArrayBuffer' in globalThis ? Math.min(MOST_THREADS, navigator.hardwareConcurrency) : 1;
  // onnxruntime is imported late, because its threads start by running this worker's script again.
  return wasmRuntime(await fastestMachine().withThreads(threads, startHelper), () => import('onnxruntime-web/wasm'));
}
