/** Measures the device in a worker of its own, which ends when a run begins or when nothing more is asked. */
import type { Remote } from 'comlink';
import type { Finding, Profiler } from '../../run/timing/profiler';
import { ChildWorker } from './child-worker';
import { refuseWhileRunning } from '../locks';

const IDLE_MS = 500;

export class WorkerProfiler implements Profiler {
  private worker?: ChildWorker<Profiler>;
  private idle?: ReturnType<typeof setTimeout>;
  /** Calls run one at a time, so that none slows a measurement down. */
  private queue: Promise<unknown> = Promise.resolve();
  private isPaused = false;

  constructor(private readonly newWorker: () => Worker) {}

  device: Profiler['device'] = (kind) => this.ask((host) => host.device(kind));

  countTokens: Profiler['countTokens'] = (...order) => this.ask((host) => host.countTokens(...order));

  measureSpeed: Profiler['measureSpeed'] = (...order) => this.undisturbed((host) => host.measureSpeed(...order));

  test: Profiler['test'] = (...order) => this.undisturbed<Finding>((host) => host.test(...order));

  /** Calls that are under way fail, and so do new ones until the work ends. */
  async pausedFor<T>(work: () => Promise<T>): Promise<T> {
    this.isPaused = true;
    this.worker?.end(new Error('a run began'));
    return work().finally(() => (this.isPaused = false));
  }

  private async undisturbed<T>(work: (host: Remote<Profiler>) => Promise<T>): Promise<T> {
    await refuseWhileRunning();
    const measured = await this.ask(work);
    await refuseWhileRunning();
    return measured;
  }

  private ask<T>(work: (host: Remote<Profiler>) => Promise<T>): Promise<T> {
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
