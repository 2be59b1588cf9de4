import type { DeviceKind } from '../requests/engine';
import { WASM_BYTES, type Capacity } from './capacity';
import { machineBytes, nativeOrt } from './runtime-node';

/** All of the machine's memory, or of its container's: what is free now says little about the time of loading. */
export async function nodeCapacity(kind: DeviceKind): Promise<Capacity> {
  const bytes = machineBytes();
  if (kind !== 'native') return { bytes: Math.min(bytes, WASM_BYTES) };
  await nativeOrt();
  return { bytes };
}
