/** An engine in a worker of its own. WASM never gives memory back, so each checkpoint gets a fresh one. */
import { proxy, transfer, wrap } from 'comlink';
import type { ReadFile } from '../../engine/weights/weights';
import type { Engine } from '../../requests/engine';
import type { EngineOrder } from '../../run/platform';
import type { EngineHost } from './engine-host';

/** Chromium gives an ended worker's threads two seconds to stop, and its memory stays until then. */
const LINGER_MS = 2300;
/** Two smaller models fit side by side. */
const LARGE_MODEL_BYTES = 50e6;

/** The next engine starts at once, but reads no weights before this. */
let memoryReturned: Promise<unknown> = Promise.resolve();

export async function openWorkerEngine(worker: Worker, order: EngineOrder): Promise<Engine> {
  const { checkpoint, signal, onShare, ...settings } = order;
  const host = wrap<EngineHost>(worker);
  const closed = new AbortController();
  let bytesRead = 0;
  const close = async (): Promise<void> => {
    closed.abort();
    worker.terminate();
    if (bytesRead > LARGE_MODEL_BYTES) memoryReturned = new Promise((resolve) => setTimeout(resolve, LINGER_MS));
  };
  // A stop must not wait for the pass, and a worker that crashed never answers.
  const cutShort = new Promise<never>((_, reject) => {
    worker.addEventListener('error', ({ message }) => reject(new Error(message || 'its worker could not start')));
    signal.addEventListener('abort', () => reject(signal.reason), { signal: closed.signal });
  });
  cutShort.catch(close);

  const read: ReadFile = async (file, start, end) => {
    await memoryReturned;
    const bytes = await checkpoint.read(file, start, end);
    bytesRead += bytes.length;
    return transfer(bytes, [bytes.buffer]);
  };
  try {
    const opening = host.open(settings, checkpoint.blueprint, proxy(read), proxy(onShare));
    const { device, passedChecks } = await Promise.race([opening, cutShort]);
    // The worker added to a copy.
    for (const check of passedChecks) order.passedChecks.add(check);
    return {
      device,
      answer: (requests, onStep, images) =>
        Promise.race([host.answer(requests, proxy(onStep), images && proxy(images)), cutShort]),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
