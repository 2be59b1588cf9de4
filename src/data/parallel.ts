import pMap from 'p-map';

const REQUESTS_AT_ONCE = 6;

/** Like `Promise.all` over `inputs`, but with few requests under way at a time. */
export function inParallel<T, R>(inputs: readonly T[], work: (input: T) => Promise<R>): Promise<R[]> {
  return pMap(inputs, (input) => work(input), { concurrency: REQUESTS_AT_ONCE });
}
