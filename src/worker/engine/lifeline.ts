/** A worker that is ended or closes itself sends no event. But it lets go of its Web Lock, which another can wait for. */
import { takeLock } from '../locks';

/** The worker calls this, and gets the lock's name. */
export async function holdLifeline(): Promise<string | undefined> {
  const name = `ebbline-worker-${crypto.randomUUID()}`;
  return (await takeLock(name, false)) && name;
}

/** Resolves once the worker that holds it is gone, and never where the browser allows no locks. */
export function lifelineCut(name: string | undefined): Promise<void> {
  return new Promise((resolve) => name && navigator.locks.request(name, () => resolve()).catch(() => undefined));
}
