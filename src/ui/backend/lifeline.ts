/** A worker that is ended or closes itself sends no event. But it lets go of its Web Lock, which another can wait for. */

/** In the worker. Gives the lock's name once it is held, or nothing where the browser allows no locks. */
export function holdLifeline(): Promise<string | undefined> {
  const name = `ebbline-worker-${crypto.randomUUID()}`;
  return new Promise((resolve) => {
    navigator.locks.request(name, () => new Promise(() => resolve(name))).catch(() => resolve(undefined));
  });
}

/** Resolves once the worker that holds it is gone. */
export function lifelineCut(name: string | undefined): Promise<void> {
  return new Promise((resolve) => name && navigator.locks.request(name, () => resolve()).catch(() => undefined));
}
