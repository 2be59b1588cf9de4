/** The inside of an engine's worker. */
import type { Checkpoint } from '../../engine/checkpoint/checkpoint';
import { startEngine } from '../../engine/start';
import { browserRuntime } from '../../engine/runtime-browser';
import type { ReadFile } from '../../engine/weights/weights';
import type { Device, DeviceKind, Engine, Precision } from '../../requests/engine';

export class EngineHost {
  private engine?: Engine;

  async open(
    device: DeviceKind,
    blueprint: Checkpoint['blueprint'],
    precision: Precision,
    read: ReadFile,
    onShare: (share: number) => void,
  ): Promise<Device> {
    this.engine = await startEngine(await browserRuntime(device), blueprint, read, precision, onShare);
    return this.engine.device;
  }

  answer(...order: Parameters<Engine['answer']>): Promise<void> {
    return this.engine!.answer(...order);
  }
}
