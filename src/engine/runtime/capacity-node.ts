import type { DeviceKind } from '../../requests/engine';
import { WASM_BYTES, type Capacity } from './capacity';
import { machineBytes, nativeOrt } from './runtime-node';

export async function nodeCapacity(kind: DeviceKind): Promise<Capacity> {
  const bytes = machineBytes();
  if (kind !== 'native') return { bytes: Math.min(bytes, WASM_BYTES) };
  await nativeOrt();
  return { bytes };
}
