/** Limits on how much work is under way at once. */
import pMap from 'p-map';

const REQUESTS_AT_ONCE = 6;

/** Like `Promise.all` over `inputs`, but with few requests under way at a time. */
export function inParallel<T, R>(inputs: readonly T[], work: (input: T) => Promise<R>): Promise<R[]> {
  return pMap(inputs, (input) => work(input), { concurrency: REQUESTS_AT_ONCE });
}

const queues = new Map<string, Promise<unknown>>();

/** Runs `work` once all earlier work of this name has ended: in any tab if there are Web Locks, or else in this thread. */
export async function inTurn<T>(name: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  let locked: Promise<T> | undefined;
  // A browser that blocks storage refuses locks, and its tabs share nothing.
  await globalThis.navigator?.locks?.request(name, { signal }, () => (locked = work())).catch(() => undefined);
  if (locked) return locked;
  signal?.throwIfAborted();
  const turn = (queues.get(name) ?? Promise.resolve()).then(work, work);
  queues.set(name, turn);
  return turn.finally(() => queues.get(name) === turn && queues.delete(name));
}
