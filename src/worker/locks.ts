/** Locks that keep tabs out of each other's way. */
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

export async function isAnyTabRunning(): Promise<boolean> {
  const { held = [] } = await navigator.locks.query().catch((): LockManagerSnapshot => ({}));
  return held.some(({ name }) => name === RUN_LOCK);
}
