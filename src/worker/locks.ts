/** Locks that keep tabs out of each other's way, and that tell when a worker is gone. */
import { InputError } from '../common/errors';

/** Two runs would fight for the cores and the memory, so all tabs share one lock. */
const RUN_LOCK = 'ebbline-run';
/** A tab that is being reloaded holds its locks a moment longer. */
const PATIENCE_MS = 1500;

/** A browser that denies a site its storage denies it locks too. Its tabs then share nothing. */
const isDenied = (error: unknown): boolean => error instanceof DOMException && error.name === 'SecurityError';

/** Resolves to the function that releases the lock, or to undefined where another tab has it. */
export function takeLock(name: string, isPatient: boolean): Promise<(() => void) | undefined> {
  return new Promise((resolve) => {
    const options = isPatient ? { signal: AbortSignal.timeout(PATIENCE_MS) } : { ifAvailable: true };
    navigator.locks
      .request(name, options, (lock) => (lock ? new Promise<void>((release) => resolve(release)) : resolve(undefined)))
      .catch((error: unknown) => resolve(isDenied(error) ? (): void => {} : undefined));
  });
}

export async function whileSoleRun<T>(work: () => Promise<T>): Promise<T> {
  const release = await takeLock(RUN_LOCK, true);
  if (!release) throw new InputError('Ebbline is running in another tab. Wait for it, or stop it there.');
  return work().finally(release);
}

/** A run in any tab would slow a measurement of the device down. */
export async function refuseWhileRunning(): Promise<void> {
  const { held = [] } = await navigator.locks.query().catch((): LockManagerSnapshot => ({}));
  if (held.some(({ name }) => name === RUN_LOCK))
    throw new InputError('Ebbline is running in another tab, so this device cannot be measured now.');
}

/** A worker that is ended sends no event, but it lets go of its locks. It takes one here, and gets the lock's name. */
export async function holdLifeline(): Promise<string | undefined> {
  const name = `ebbline-worker-${crypto.randomUUID()}`;
  return (await takeLock(name, false)) && name;
}

/** Resolves once the worker that holds the lock is gone, and never where the browser allows no locks. */
export function lifelineCut(name: string | undefined): Promise<void> {
  return new Promise((resolve) => name && navigator.locks.request(name, () => resolve()).catch(() => undefined));
}
