/** Engines in workers. WASM never gives memory back. Our kernels use theirs again, and any other worker ends with a large checkpoint. */
import { proxy, transfer, wrap, type Remote } from 'comlink';
import { crash } from '../../engine/faults';
import type { ReadFile } from '../../models/weights/weights';
import type { DeviceKind, Engine } from '../../requests/engine';
import type { EngineOrder } from '../../run/platform';
import type { EngineHost } from './engine-host';
import { lifelineCut } from './lifeline';

/** Chromium gives an ended worker's threads two seconds to stop, and its memory stays until then. */
const LINGER_MS = 2300;
/** Two smaller models fit side by side. */
const LARGE_MODEL_BYTES = 50e6;
/** How long a worker waits for the next stage. */
const IDLE_MS = 2000;

interface Seat {
  worker: Worker;
  host: Remote<EngineHost>;
  device: DeviceKind;
  bytesRead: number;
  /** With the cause, once the worker has crashed or ended. */
  gone: Promise<string>;
}

export class WorkerEngines {
  /** The next engine starts at once, but reads no weights before this. */
  private memoryReturned: Promise<unknown> = Promise.resolve();
  private idle?: Seat & { timer: ReturnType<typeof setTimeout> };

  constructor(private readonly newWorker: () => Worker) {}

  async open(order: EngineOrder): Promise<Engine> {
    const { checkpoint, signal, onShare, ...settings } = order;
    const seat = this.seatFor(order);
    const { host } = seat;
    const closed = new AbortController();
    const end = (): void => {
      closed.abort();
      this.dismiss(seat);
    };
    // A stop must not wait for the pass, and a worker that crashed never answers.
    const cutShort = new Promise<never>((_, reject) => {
      void seat.gone.then((cause) => closed.signal.aborted || reject(crash(cause)));
      signal.addEventListener('abort', () => reject(signal.reason), { signal: closed.signal });
    });
    cutShort.catch(end);
    const guarded = <T>(work: Promise<T>): Promise<T> =>
      Promise.race([work, cutShort]).catch((error: unknown) => {
        end();
        throw error;
      });

    const read: ReadFile = async (...range) => {
      await this.memoryReturned;
      const bytes = await checkpoint.read(...range);
      seat.bytesRead += bytes.length;
      return transfer(bytes, [bytes.buffer]);
    };
    const close = async (): Promise<void> => {
      // An export's library keeps state of its own.
      const isSpent =
        checkpoint.blueprint.kind === 'export' || (order.device !== 'wasm' && seat.bytesRead > LARGE_MODEL_BYTES);
      if (closed.signal.aborted || isSpent) return end();
      await guarded(host.close());
      closed.abort();
      this.idle = { ...seat, timer: setTimeout(() => this.dismiss(this.takeIdle()!), IDLE_MS) };
    };

    const { device, passedChecks } = await guarded(
      host.open(settings, checkpoint.blueprint, proxy(read), proxy(onShare)),
    );
    // The worker added to a copy.
    for (const check of passedChecks) order.passedChecks.add(check);
    return {
      device,
      answer(requests, onStep, images) {
        // A crashed worker's last step may come after the run has moved on.
        const whileOpen: typeof onStep = async (step) => (closed.signal.aborted ? undefined : onStep(step));
        return guarded(host.answer(requests, proxy(whileOpen), images && proxy(images)));
      },
      close,
    };
  }

  private dismiss({ worker, bytesRead }: Seat): void {
    worker.terminate();
    if (bytesRead > LARGE_MODEL_BYTES) this.memoryReturned = new Promise((resolve) => setTimeout(resolve, LINGER_MS));
  }

  private takeIdle(): Seat | undefined {
    const { idle } = this;
    this.idle = undefined;
    clearTimeout(idle?.timer);
    return idle;
  }

  private seatFor({ device, checkpoint }: EngineOrder): Seat {
    const idle = this.takeIdle();
    if (idle?.device === device && checkpoint.blueprint.kind !== 'export') return idle;
    if (idle) this.dismiss(idle);
    const worker = this.newWorker();
    const host = wrap<EngineHost>(worker);
    const gone = new Promise<string>((resolve) => {
      worker.addEventListener('error', ({ message }) => resolve(message || 'its worker could not start'));
      void host
        .lifeline()
        .then(lifelineCut)
        .then(() => resolve('its worker ended'));
    });
    return { worker, host, device, bytesRead: 0, gone };
  }
}
