import { gpuOfBuffers } from '../onnx/gpu-buffers';
import { GpuWatch } from './gpu-watch';
import { GPU_SIZES, ortRuntime, type OrtRuntime } from './runtime';

async function findAdapter(): Promise<GPUAdapter | undefined> {
  return (await navigator.gpu?.requestAdapter({ powerPreference: 'high-performance' }).catch(() => null)) ?? undefined;
}

export async function requireAdapter(): Promise<GPUAdapter> {
  const adapter = await findAdapter();
  if (!adapter) throw new Error('this browser offers no adapter');
  return adapter;
}

/** A software adapter is slower than WASM. */
export async function hasHardwareAdapter(): Promise<boolean> {
  const info = (await findAdapter())?.info;
  return (
    info !== undefined && !info.isFallbackAdapter && !/swiftshader|llvmpipe/i.test(info.architecture + info.description)
  );
}

/**
 * onnxruntime keeps outputs on the GPU only for a device that it requests itself, so its request is intercepted.
 * The device gets no optional features, so it never runs the attention shader for subgroups, which is silently wrong on
 * some adapters. onnxruntime still picks some shaders by the GPU's vendor: docs/architecture.md lists them.
 */
function watchDevices(): GpuWatch {
  const watch = new GpuWatch();
  const { requestDevice } = GPUAdapter.prototype;
  GPUAdapter.prototype.requestDevice = async function (wanted): Promise<GPUDevice> {
    return watch.watch(await requestDevice.call(this, { ...wanted, requiredFeatures: [] }));
  };
  return watch;
}

/** The build compresses it, in `gpu-runtime-plugin.ts`. */
async function runtimeBinary(): Promise<ArrayBuffer> {
  const response = await fetch(new URL('../../../build/ort-webgpu.wasm.gzip', import.meta.url)).catch(() => undefined);
  if (!response?.ok) throw new Error('its runtime could not be downloaded');
  return new Response(response.body!.pipeThrough(new DecompressionStream('gzip'))).arrayBuffer();
}

export async function webGpuRuntime(): Promise<OrtRuntime> {
  const adapter = await requireAdapter();
  const watch = watchDevices();

  const wasmBinary = await runtimeBinary();
  const ort = await import('onnxruntime-web/webgpu');
  Object.assign(ort.env.wasm, { wasmBinary, numThreads: 1 });
  const { vendor, architecture, description } = adapter.info;
  return ortRuntime({
    ort,
    device: {
      kind: 'webgpu',
      detail: description || `${vendor} ${architecture}`.trim() || 'unnamed adapter',
      runtime: `onnxruntime-web ${ort.env.versions.web}`,
    },
    sessionOptions: {
      executionProviders: ['webgpu'],
      extra: { session: { disable_cpu_ep_fallback: '1' } },
    },
    gpu: gpuOfBuffers(ort, () => watch.device!),
    ...GPU_SIZES,
    checkHealth: () => watch.check(),
    guard: (work) => watch.guard(work),
  });
}
