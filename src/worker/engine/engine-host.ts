/** The inside of an engine's worker. */
import { proxy, type ProxyMarked } from 'comlink';
import type { Bytes } from '../../data/files';
import type { Checkpoint } from '../../models/checkpoint';
import type { StartHelper } from '../../engine/wasm/helper';
import { openEngine } from '../../engine/engine';
import { openLearner, type Learner } from '../../engine/gradients/learner';
import { openTrainer } from '../../engine/gradients/trainer';
import type { Runtime } from '../../engine/runtime/runtime';
import { browserRuntime } from '../../engine/runtime/browser';
import type { ReadFile } from '../../models/weights/weights';
import type { Device, Engine } from '../../requests/engine';
import type { Trainer } from '../../requests/trainer';
import type { EngineOrder, TrainerOrder } from '../../run/platform';
import { holdLifeline } from '../locks';

export class EngineHost {
  readonly lifeline = holdLifeline;
  learner!: Learner & ProxyMarked;
  private runtime?: Runtime;
  private engine?: Engine;
  private trainer?: Trainer;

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

  async openTrainer(
    { device, precision, passedChecks, isOnTop }: Omit<TrainerOrder, 'checkpoint' | 'signal'>,
    blueprint: Checkpoint['blueprint'],
    read: ReadFile,
  ): Promise<Pick<Trainer, 'device' | 'layers' | 'factors'> & { passedChecks: Set<string> }> {
    this.runtime ??= await browserRuntime(device, this.startHelper);
    const runtime = { ...this.runtime, passedChecks };
    this.trainer = await this.guarded(openTrainer(runtime, blueprint, read, precision, isOnTop));
    return { device: runtime.device, layers: this.trainer.layers, factors: this.trainer.factors, passedChecks };
  }

  expectations(...order: Parameters<Trainer['expectations']>): ReturnType<Trainer['expectations']> {
    return this.guarded(this.trainer!.expectations(...order));
  }

  gradient(...order: Parameters<Trainer['gradient']>): ReturnType<Trainer['gradient']> {
    return this.guarded(this.trainer!.gradient(...order));
  }

  /** The model is so small that a GPU would only wait, and WASM gives the same run on any number of threads. */
  async openLearner(blueprint: Checkpoint['blueprint'], files: Bytes[]): Promise<Pick<Learner, 'device' | 'layers'>> {
    const read: ReadFile = async (file, start, end) => files[file]!.slice(start, end);
    this.learner = proxy(await openLearner(await browserRuntime('wasm', this.startHelper), blueprint, read));
    return { device: this.learner.device, layers: this.learner.layers };
  }

  /** The host may then open another engine or trainer on the same device. */
  close(): Promise<void> {
    const open = this.trainer ?? this.engine!;
    this.trainer = undefined;
    return this.guarded(open.close());
  }

  private guarded<T>(work: Promise<T>): Promise<T> {
    return this.runtime!.guard?.(work) ?? work;
  }
}
