/**
 * Runs each engine in a worker. WASM never gives memory back. Ebbline's kernels reuse theirs for the next stage, but a
 * worker that ran a large checkpoint in onnxruntime serves only stages with the same base.
 */
import { proxy, transfer } from 'comlink';
import type { Bytes } from '../../data/files';
import { crash } from '../../engine/faults';
import type { Learner } from '../../engine/gradients/learner';
import { basisOf } from '../../engine/weights/basis';
import type { Checkpoint } from '../../models/checkpoint';
import type { ReadFile } from '../../models/weights/weights';
import type { DeviceKind, Engine, OnStep } from '../../requests/engine';
import type { Trainer } from '../../requests/trainer';
import type { EngineOrder, TrainerOrder } from '../../run/platform';
import { ChildWorker } from './child-worker';
import type { EngineHost } from './engine-host';
import { lifelineCut } from '../locks';

/** Chromium gives an ended worker's threads two seconds to stop, and its memory stays until then. */
const LINGER_MS = 2300;
/** Two models below this size fit side by side. */
const LARGE_MODEL_BYTES = 50e6;
/** How long a worker waits for the next stage. */
const IDLE_MS = 2000;

type EngineWorker = ChildWorker<EngineHost> & { device: DeviceKind; basis: string; bytesRead: number };

interface Loan {
  worker: EngineWorker;
  read: ReadFile;
  close(): Promise<void>;
}

export class WorkerEngines {
  /** The next engine starts at once, but reads no weights before this resolves. */
  private memoryReturned: Promise<unknown> = Promise.resolve();
  private idle?: { worker: EngineWorker; timer: ReturnType<typeof setTimeout> };

  constructor(private readonly newWorker: () => Worker) {}

  async open({ checkpoint, signal, onShare, ...settings }: EngineOrder): Promise<Engine> {
    const { worker, read, close } = this.lend({ checkpoint, signal, ...settings });
    const opened = await worker.call((host) => host.open(settings, checkpoint.blueprint, proxy(read), proxy(onShare)));
    // The worker added to its own copy of the set.
    for (const check of opened.passedChecks) settings.passedChecks.add(check);
    return {
      device: opened.device,
      answer(requests, onStep, images) {
        // A crashed worker's last step may come after the run has moved on.
        const whileAlive: OnStep = async (step) => (worker.ended.aborted ? undefined : onStep(step));
        return worker.call((host) => host.answer(requests, proxy(whileAlive), images && proxy(images)));
      },
      close,
    };
  }

  async openTrainer({ checkpoint, signal, ...settings }: TrainerOrder): Promise<Trainer> {
    const { worker, read, close } = this.lend({ checkpoint, signal, ...settings });
    const { passedChecks, ...opened } = await worker.call((host) =>
      host.openTrainer(settings, checkpoint.blueprint, proxy(read)),
    );
    for (const check of passedChecks) settings.passedChecks.add(check);
    return {
      ...opened,
      expectations: (requests) => worker.call((host) => host.expectations(requests)),
      gradient: (factors, examples) => worker.call((host) => host.gradient(factors, examples)),
      close,
    };
  }

  /** It has a worker to itself. `onEnd` is called when that ends, as it does if a call fails. */
  async openLearner(blueprint: Checkpoint['blueprint'], files: Bytes[], onEnd: () => void): Promise<Learner> {
    const worker = this.workerFor('wasm');
    worker.ended.addEventListener('abort', onEnd);
    return {
      ...(await worker.call((host) => host.openLearner(blueprint, files))),
      show: (pictures) => worker.call(({ learner }) => learner.show(pictures)),
      gradient: (factors, examples) => worker.call(({ learner }) => learner.gradient(factors, examples)),
      importance: (factors, groups) => worker.call(({ learner }) => learner.importance(factors, groups)),
      answer: (factors, requests) => worker.call(({ learner }) => learner.answer(factors, requests)),
    };
  }

  /** A worker for this checkpoint, with the way for it to read the files and the way to hand it back. */
  private lend({ checkpoint, signal, device, precision }: Omit<EngineOrder, 'onShare'>): Loan {
    // An export gets a worker to itself, because transformers.js keeps state of its own.
    const { blueprint } = checkpoint;
    const isExport = blueprint.kind === 'export';
    const worker = this.workerFor(device, isExport ? undefined : `${precision} ${basisOf(blueprint).key}`);
    // A stop ends the worker, so that it need not wait for the current pass.
    const stop = (): void => worker.end(signal.reason);
    signal.addEventListener('abort', stop, { signal: worker.ended });
    return {
      worker,
      read: async (...range) => {
        await this.memoryReturned;
        const bytes = await checkpoint.read(...range);
        worker.bytesRead += bytes.length;
        return transfer(bytes, [bytes.buffer]);
      },
      close: async () => {
        if (worker.ended.aborted || isExport) return worker.end();
        await worker.call((host) => host.close());
        signal.removeEventListener('abort', stop);
        this.idle = { worker, timer: setTimeout(() => worker.end(), IDLE_MS) };
      },
    };
  }

  /** Without a `basis`, the worker is a new one. */
  private workerFor(device: DeviceKind, basis = ''): EngineWorker {
    const idle = this.idle?.worker;
    clearTimeout(this.idle?.timer);
    this.idle = undefined;
    if (basis && idle?.device === device && !idle.ended.aborted) {
      const hasRoom = device === 'wasm' || idle.bytesRead <= LARGE_MODEL_BYTES;
      if (hasRoom || idle.basis === basis) return Object.assign(idle, { basis });
    }
    idle?.end();

    const worker = Object.assign(new ChildWorker<EngineHost>(this.newWorker()), { device, basis, bytesRead: 0 });
    worker.ended.addEventListener('abort', () => {
      if (worker.bytesRead > LARGE_MODEL_BYTES)
        this.memoryReturned = new Promise((done) => setTimeout(done, LINGER_MS));
    });
    const lifeline = worker.call((host) => host.lifeline());
    void lifeline.then(lifelineCut, () => {}).then(() => worker.end(crash('its worker ended')));
    return worker;
  }
}
