/** The inside of an engine's worker. */
import type { Checkpoint } from '../../engine/checkpoint/checkpoint';
import { startEngine } from '../../engine/start';
import { browserRuntime } from '../../engine/runtime-browser';
import type { ReadFile } from '../../engine/weights/weights';
import type { Device, Engine } from '../../requests/engine';
import type { EngineOrder } from '../../run/platform';

export class EngineHost {
  private engine?: Engine;

  async open(
    { device, precision, willGenerate }: Pick<EngineOrder, 'device' | 'precision' | 'willGenerate'>,
    blueprint: Checkpoint['blueprint'],
    read: ReadFile,
    onShare: (share: number) => void,
  ): Promise<Device> {
    this.engine = await startEngine(
      { ...(await browserRuntime(device)), willGenerate },
      blueprint,
      read,
      precision,
      onShare,
    );
    return this.engine.device;
  }

  answer(...order: Parameters<Engine['answer']>): Promise<void> {
    return this.engine!.answer(...order);
  }
}
