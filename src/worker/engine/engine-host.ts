/** The inside of an engine's worker. */
import type { Checkpoint } from '../../models/checkpoint';
import type { StartHelper } from '../../engine/wasm/helper';
import { openEngine } from '../../engine/engine';
import type { Runtime } from '../../engine/runtime/runtime';
import { browserRuntime } from '../../engine/runtime/browser';
import type { ReadFile } from '../../models/weights/weights';
import type { Device, Engine } from '../../requests/engine';
import type { EngineOrder } from '../../run/platform';
import { holdLifeline } from '../locks';

export class EngineHost {
  readonly lifeline = holdLifeline;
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
    const runtime = { ...this.runtime, passedChecks };
    this.engine = await this.guarded(openEngine(runtime, blueprint, read, precision, onShare));
    return { device: this.engine.device, passedChecks };
  }

  answer(...order: Parameters<Engine['answer']>): Promise<void> {
    return this.guarded(this.engine!.answer(...order));
  }

  /** The host may then open another engine on the same device. */
  close(): Promise<void> {
    return this.guarded(this.engine!.close());
  }

  private guarded<T>(work: Promise<T>): Promise<T> {
    return this.runtime!.guard?.(work) ?? work;
  }
}
