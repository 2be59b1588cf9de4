import { wrap, type Remote } from 'comlink';
import { crash } from '../../engine/faults';

/** A worker whose calls fail as soon as it ends, because one that crashed or was terminated never answers. */
export class ChildWorker<Host> {
  private readonly host: Remote<Host>;
  private readonly ending = new AbortController();
  readonly ended = this.ending.signal;

  constructor(worker: Worker) {
    this.host = wrap<Host>(worker);
    this.ended.addEventListener('abort', () => worker.terminate());
    worker.addEventListener('error', (event) => {
      // Otherwise the error would reach the page, as if it were that of the page's own worker.
      event.preventDefault();
      this.end(crash(event.message || 'its worker could not start'));
    });
  }

  end(reason?: unknown): void {
    this.ending.abort(reason);
  }

  /** A call that fails also ends the worker. */
  call<T>(work: (host: Remote<Host>) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.ended.throwIfAborted();
      // A listener that stayed would keep every call's arguments and result for as long as the worker lives.
      const fail = (): void => reject(this.ended.reason);
      this.ended.addEventListener('abort', fail);
      void work(this.host)
        .then(resolve, (error: unknown) => this.end(error))
        .finally(() => this.ended.removeEventListener('abort', fail));
    });
  }
}
