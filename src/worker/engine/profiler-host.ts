/** The inside of the worker that measures. */
import type { StartHelper } from '../../engine/wasm/helper';
import type { Runtime } from '../../engine/runtime/runtime';
import { browserRuntime } from '../../engine/runtime/browser';
import { measureSpeed } from '../../engine/cost/speed';
import { countTokens, type TokenCounts } from '../../models/tokenizer/token-counts';
import type { Device, DeviceKind, Precision } from '../../requests/engine';
import type { Speed } from '../../requests/speed';

export class ProfilerHost {
  private runtime?: Runtime;

  constructor(private readonly startHelper: StartHelper) {}

  async device(kind: DeviceKind): Promise<Device> {
    return (await this.runtimeOf(kind)).device;
  }

  async measureSpeed(kind: DeviceKind, precision: Precision): Promise<Speed> {
    return measureSpeed(await this.runtimeOf(kind), precision);
  }

  countTokens(...order: Parameters<typeof countTokens>): Promise<TokenCounts> {
    return countTokens(...order);
  }

  private async runtimeOf(kind: DeviceKind): Promise<Runtime> {
    return (this.runtime ??= await browserRuntime(kind, this.startHelper));
  }
}
