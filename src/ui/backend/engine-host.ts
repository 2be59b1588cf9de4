/** The inside of an engine's worker. */
import type { Checkpoint } from '../../engine/checkpoint/checkpoint';
import type { StartHelper } from '../../engine/cpu/helper';
import { startEngine } from '../../engine/start';
import type { Runtime } from '../../engine/runtime';
import { browserRuntime } from '../../engine/runtime-browser';
import type { ReadFile } from '../../engine/weights/weights';
import type { Device, Engine } from '../../requests/engine';
import type { EngineOrder } from '../../run/platform';

export class EngineHost {
  private runtime?: Runtime;
  private engine?: Engine;

  constructor(private readonly startHelper: StartHelper) {}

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

  answer(...order: Parameters<Engine['answer']>): Promise<void> {
    return this.engine!.answer(...order);
  }

  /** The host may then open another, on the same device. */
  close(): Promise<void> {
    return this.engine!.close();
  }
}
