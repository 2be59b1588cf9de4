/** The inside of an engine's worker. */
import type { Checkpoint } from '../../engine/checkpoint/checkpoint';
import type { HelperOrder } from '../../engine/cpu/helper';
import { startEngine } from '../../engine/start';
import type { Runtime } from '../../engine/runtime';
import { browserRuntime } from '../../engine/runtime-browser';
import { measureSpeed } from '../../engine/speed';
import { countTokens, type TokenCounts } from '../../engine/text/token-counts';
import type { ReadFile } from '../../engine/weights/weights';
import type { Device, DeviceKind, Engine, Precision } from '../../requests/engine';
import type { Speed } from '../../requests/speed';
import type { EngineOrder } from '../../run/platform';

export class EngineHost {
  private runtime?: Runtime;
  private engine?: Engine;

  constructor(private readonly startHelper: (order: HelperOrder) => void) {}

  async open(
    { device, precision, passedChecks }: Omit<EngineOrder, 'checkpoint' | 'onShare' | 'signal'>,
    blueprint: Checkpoint['blueprint'],
    read: ReadFile,
    onShare: (share: number) => void,
  ): Promise<{ device: Device; passedChecks: Set<string> }> {
    this.runtime ??= await browserRuntime(device, this.startHelper);
    this.engine = await startEngine({ ...this.runtime, passedChecks }, blueprint, read, precision, onShare);
    return { device: this.engine.device, passedChecks };
  }

  async describe(device: DeviceKind): Promise<Device> {
    return (this.runtime ??= await browserRuntime(device, this.startHelper)).device;
  }

  async measureSpeed(device: DeviceKind, precision: Precision): Promise<Speed> {
    return measureSpeed((this.runtime ??= await browserRuntime(device, this.startHelper)), precision);
  }

  countTokens(...order: Parameters<typeof countTokens>): Promise<TokenCounts> {
    return countTokens(...order);
  }

  answer(...order: Parameters<Engine['answer']>): Promise<void> {
    return this.engine!.answer(...order);
  }

  /** The host may then open another, on the same device. */
  close(): Promise<void> {
    return this.engine!.close();
  }
}
