const queues = new Map<string, Promise<unknown>>();

/** Runs `work` once all earlier work of this name has ended: in any tab where there are Web Locks, or else in this thread. */
export function inTurn<T>(name: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const locks = globalThis.navigator?.locks;
  if (locks) return locks.request(name, { signal }, work);
  const turn = (queues.get(name) ?? Promise.resolve()).then(work, work);
  queues.set(name, turn);
  return turn.finally(() => queues.get(name) === turn && queues.delete(name));
}
