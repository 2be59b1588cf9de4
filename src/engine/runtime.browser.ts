/** onnxruntime is imported on demand: its threads start by running this worker's script again, and must find it idle. */
import type { DeviceKind } from '../requests/engine';
import { wasmRuntime, type Runtime } from './runtime';

/** More threads than this gain little on matrices of a small model, and would take the slow cores too. */
const MOST_THREADS = 8;

const RAISED_LIMITS = [
  'maxBufferSize',
  'maxStorageBufferBindingSize',
  'maxStorageBuffersPerShaderStage',
  'maxComputeWorkgroupStorageSize',
  'maxComputeInvocationsPerWorkgroup',
  'maxComputeWorkgroupSizeX',
  'maxComputeWorkgroupSizeY',
  'maxComputeWorkgroupSizeZ',
] as const;

async function findAdapter(): Promise<GPUAdapter | undefined> {
  return (await navigator.gpu?.requestAdapter({ powerPreference: 'high-performance' }).catch(() => null)) ?? undefined;
}

/** A software adapter is slower than WASM. */
export async function hasHardwareAdapter(): Promise<boolean> {
  const info = (await findAdapter())?.info;
  return (
    info !== undefined && !info.isFallbackAdapter && !/swiftshader|llvmpipe/i.test(info.architecture + info.description)
  );
}

async function webGpuRuntime(): Promise<Runtime> {
  const adapter = await findAdapter();
  if (!adapter) throw new Error('this browser offers no adapter');
  // No optional feature is asked for, so every GPU runs the very shaders that the tests run.
  const requiredLimits = Object.fromEntries(RAISED_LIMITS.map((limit) => [limit, adapter.limits[limit]]));
  const device = await adapter.requestDevice({ requiredLimits });
  let fault: string | undefined;
  device.addEventListener('uncapturederror', ({ error }) => (fault ??= error.message));
  void device.lost.then(({ message }) => (fault ??= `the GPU was lost: ${message}`));

  const ort = await import('onnxruntime-web/webgpu');
  ort.env.wasm.numThreads = 1;
  const { vendor, architecture, description } = adapter.info;
  return {
    ort,
    device: {
      kind: 'webgpu',
      detail: description || `${vendor} ${architecture}`.trim() || 'unnamed adapter',
      runtime: `onnxruntime-web ${ort.env.versions.web}`,
    },
    sessionOptions: {
      executionProviders: [{ name: 'webgpu', device }],
      extra: { session: { disable_cpu_ep_fallback: '1' } },
    },
    passTokens: 512,
    expandableBytes: 0,
    checkHealth() {
      if (fault) throw new Error(fault);
    },
  };
}

export async function browserRuntime(kind: DeviceKind): Promise<Runtime> {
  if (kind === 'webgpu') return webGpuRuntime();
  const threads = crossOriginIsolated ? Math.min(MOST_THREADS, navigator.hardwareConcurrency) : 1;
  return wasmRuntime(await import('onnxruntime-web/wasm'), threads);
}
