const REQUESTS_AT_ONCE = 6;

/** Like `Promise.all` over `inputs`, but with few requests under way at a time. */
export async function inParallel<T, R>(inputs: readonly T[], work: (input: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  let next = 0;
  const take = async (): Promise<void> => {
    while (next < inputs.length) {
      const index = next++;
      results[index] = await work(inputs[index]!);
    }
  };
  await Promise.all(Array.from({ length: REQUESTS_AT_ONCE }, take));
  return results;
}
