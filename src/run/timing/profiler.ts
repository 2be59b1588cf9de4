/** Takes the measurements that a forecast rests on. The page does this in a worker of its own. */
import { measureSpeed } from '../../engine/cost/speed';
import type { Runtime } from '../../engine/runtime/runtime';
import { countTokens } from '../../models/tokenizer/token-counts';
import type { Device, DeviceKind, Precision } from '../../requests/engine';
import type { Speed } from '../../requests/speed';

export interface Profiler {
  /** Rejects if the device does not start. */
  device(kind: DeviceKind): Promise<Device>;
  measureSpeed(kind: DeviceKind, precision: Precision): Promise<Speed>;
  countTokens: typeof countTokens;
}

export function newProfiler(start: (kind: DeviceKind) => Promise<Runtime>): Profiler {
  const runtimes: Partial<Record<DeviceKind, Runtime>> = {};
  const runtimeOf = async (kind: DeviceKind): Promise<Runtime> => (runtimes[kind] ??= await start(kind));
  return {
    device: async (kind) => (await runtimeOf(kind)).device,
    measureSpeed: async (kind, precision) => measureSpeed(await runtimeOf(kind), precision),
    countTokens,
  };
}
