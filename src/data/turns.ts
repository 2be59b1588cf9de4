const queues = new Map<string, Promise<unknown>>();

function inQueue<T>(name: string, work: () => Promise<T>): Promise<T> {
  const turn = (queues.get(name) ?? Promise.resolve()).then(work, work);
  queues.set(name, turn);
  return turn.finally(() => queues.get(name) === turn && queues.delete(name));
}

/** Runs `work` once all earlier work of this name has ended: in any tab where there are Web Locks, or else in this thread. */
export async function inTurn<T>(name: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  let locked: Promise<T> | undefined;
  // A browser that blocks storage refuses locks, and its tabs share nothing.
  await globalThis.navigator?.locks?.request(name, { signal }, () => (locked = work())).catch(() => undefined);
  if (locked) return locked;
  signal?.throwIfAborted();
  return inQueue(name, work);
}
