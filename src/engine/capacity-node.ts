import { totalmem } from 'node:os';
import type { DeviceKind } from '../requests/engine';
import { WASM_BYTES, type Capacity } from './capacity';
import { nativeOrt } from './runtime-node';

/** All of the machine's memory, or of its container's: what is free now says little about the time of loading. */
export async function nodeCapacity(kind: DeviceKind): Promise<Capacity> {
  const bytes = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  if (kind !== 'native') return { bytes: Math.min(bytes, WASM_BYTES) };
  await nativeOrt();
  return { bytes };
}
