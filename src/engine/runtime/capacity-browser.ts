import type { DeviceKind } from '../../requests/engine';
import { WASM_BYTES, type Capacity } from './capacity';
import { requireAdapter } from './webgpu';

/** Browsers report no more than this, however much there is. */
const CAPPED_GIB = 8;
/** Where the machine's memory is unknown, only what no tab could hold is refused. */
const MOST_TAB_BYTES = 64e9;

function tabBytes(): number {
  const { deviceMemory = CAPPED_GIB } = navigator as { deviceMemory?: number };
  // Browsers round it to the nearest power of two, so the machine may have half as much again.
  return deviceMemory < CAPPED_GIB ? 1.5 * deviceMemory * 2 ** 30 : MOST_TAB_BYTES;
}

/** WebGPU does not report a GPU's memory. But all weights are held in the tab before they are uploaded. */
export async function browserCapacity(kind: DeviceKind): Promise<Capacity> {
  if (kind !== 'webgpu') return { bytes: Math.min(tabBytes(), WASM_BYTES) };
  // onnxruntime asks for the adapter's own limits, not for WebGPU's defaults.
  const { maxBufferSize, maxStorageBufferBindingSize } = (await requireAdapter()).limits;
  return { bytes: tabBytes(), bufferBytes: Math.min(maxBufferSize, maxStorageBufferBindingSize) };
}
