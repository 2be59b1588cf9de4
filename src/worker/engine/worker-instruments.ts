/** Measures in a worker of its own, which ends when a run begins or when nothing more is asked. */
import { wrap, type Remote } from 'comlink';
import { InputError } from '../../common/errors';
import type { Device, DeviceKind, Precision } from '../../requests/engine';
import { firstThatStarts, type Profiler } from '../../run/timing/forecaster';
import type { InstrumentHost } from './instrument-host';
import { isAnyTabRunning } from '../locks';

const IDLE_MS = 500;

export class WorkerInstruments implements Profiler {
  private seat?: { host: Remote<InstrumentHost>; ended: AbortController };
  private idle?: ReturnType<typeof setTimeout>;
  /** One thing at a time, or each would be timed with the other. */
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

  /** What is under way fails, and so does all that is asked until the work ends. */
  async pausedFor<T>(work: () => Promise<T>): Promise<T> {
    this.isPaused = true;
    this.end(new Error('a run began'));
    return work().finally(() => (this.isPaused = false));
  }

  private end(reason?: unknown): void {
    this.seat?.ended.abort(reason);
    this.seat = undefined;
  }

  private open(): NonNullable<WorkerInstruments['seat']> {
    const [worker, ended] = [this.newWorker(), new AbortController()];
    ended.signal.addEventListener('abort', () => worker.terminate());
    worker.addEventListener('error', ({ message }) => this.end(new Error(message || 'its worker could not start')));
    return { host: wrap<InstrumentHost>(worker), ended };
  }

  private ask<T>(work: (host: Remote<InstrumentHost>) => Promise<T>): Promise<T> {
    const answer = this.queue.then(async () => {
      if (this.isPaused) throw new Error('a run is in progress');
      clearTimeout(this.idle);
      const { host, ended } = (this.seat ??= this.open());
      const cutShort = new Promise<never>((_, reject) =>
        ended.signal.addEventListener('abort', () => reject(ended.signal.reason)),
      );
      try {
        return await Promise.race([work(host), cutShort]);
      } catch (error) {
        this.end(error);
        throw error;
      } finally {
        this.idle = setTimeout(() => this.end(), IDLE_MS);
      }
    });
    this.queue = answer.catch(() => undefined);
    return answer;
  }
}
