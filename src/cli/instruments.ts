import { nodeRuntime } from '../engine/runtime/runtime-node';
import { measureSpeed } from '../engine/cost/speed';
import { countTokens } from '../models/tokenizer/token-counts';
import { once } from '../data/files';
import type { DeviceKind } from '../requests/engine';
import { firstThatStarts, type Instruments } from '../run/timing/forecaster';

export function nodeInstruments(devices: readonly DeviceKind[]): Instruments {
  const runtime = once(() => firstThatStarts(devices, (kind) => nodeRuntime(kind)));
  return {
    device: async () => (await runtime()).device,
    measureSpeed: async (precision) => measureSpeed(await runtime(), precision),
    countTokens,
  };
}
