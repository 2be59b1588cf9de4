/** Measures the device in a worker of its own, which ends when a run begins or when nothing more is asked. */
import type { Remote } from 'comlink';
import { InputError } from '../../common/errors';
import type { Device, DeviceKind, Precision } from '../../requests/engine';
import { firstThatStarts, type Profiler } from '../../run/timing/forecaster';
import { ChildWorker } from './child-worker';
import type { ProfilerHost } from './profiler-host';
import { isAnyTabRunning } from '../locks';

const IDLE_MS = 500;

export class WorkerProfiler implements Profiler {
  private worker?: ChildWorker<ProfilerHost>;
  private idle?: ReturnType<typeof setTimeout>;
  /** Calls run one at a time, so that none slows a measurement down. */
  private queue: Promise<unknown> = Promise.resolve();
  private found?: Device;
  private isPaused = false;

  constructor(
    private readonly newWorker: () => Worker,
    private readonly devices: readonly DeviceKind[],
  ) {}

  async device(): Promise<Device> {
    return (this.found ??= await firstThatStarts(this.devices, (kind) => this.ask((host) => host.device(kind))));
  }

  async measureSpeed(precision: Precision): ReturnType<Profiler['measureSpeed']> {
    const { kind } = await this.device();
    const refuseWhileRunning = async (): Promise<void> => {
      if (await isAnyTabRunning())
        throw new InputError('Ebbline is running in another tab, so this device cannot be measured now.');
    };
    await refuseWhileRunning();
    const speed = await this.ask((host) => host.measureSpeed(kind, precision));
    await refuseWhileRunning();
    return speed;
  }

  countTokens(...order: Parameters<Profiler['countTokens']>): ReturnType<Profiler['countTokens']> {
    return this.ask((host) => host.countTokens(...order));
  }

  /** Calls that are under way fail, and so do new ones until the work ends. */
  async pausedFor<T>(work: () => Promise<T>): Promise<T> {
    this.isPaused = true;
    this.worker?.end(new Error('a run began'));
    return work().finally(() => (this.isPaused = false));
  }

  private ask<T>(work: (host: Remote<ProfilerHost>) => Promise<T>): Promise<T> {
    const answer = this.queue.then(() => {
      if (this.isPaused) throw new Error('a run is in progress');
      clearTimeout(this.idle);
      if (!this.worker || this.worker.ended.aborted) this.worker = new ChildWorker(this.newWorker());
      return this.worker.call(work).finally(() => (this.idle = setTimeout(() => this.worker!.end(), IDLE_MS)));
    });
    this.queue = answer.catch(() => undefined);
    return answer;
  }
}
