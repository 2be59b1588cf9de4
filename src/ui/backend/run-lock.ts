/** Two runs would fight for the cores and the memory, so all tabs share one lock. */
import { InputError } from '../../errors';

const LOCK = 'ebbline-run';
/** A tab that is being reloaded holds the lock a moment longer. */
const LOCK_PATIENCE_MS = 1500;

export async function whileSoleRun<T>(work: () => Promise<T>): Promise<T> {
  const signal = AbortSignal.timeout(LOCK_PATIENCE_MS);
  return navigator.locks.request(LOCK, { signal }, work).catch((error: unknown) => {
    throw error === signal.reason
      ? new InputError('Ebbline is running in another tab. Wait for it, or stop it there.')
      : error;
  });
}

export async function isAnyTabRunning(): Promise<boolean> {
  const { held = [] } = await navigator.locks.query();
  return held.some(({ name }) => name === LOCK);
}
