/** Keeps a device busy while its results are read back and stored. When a generator ends, none of its work still runs. */

/** Prevents an unhandled rejection, because the work may be awaited much later. */
function started<Result>(work: Promise<Result>): Promise<Result> {
  work.catch(() => {});
  return work;
}

/** Yields each item's result in order, with up to `depth` items under way. */
export async function* inFlight<Item, Result>(
  items: Iterable<Item>,
  depth: number,
  run: (item: Item) => Promise<Result>,
): AsyncGenerator<Result> {
  const running: Promise<Result>[] = [];
  try {
    for (const item of items) {
      if (running.push(started(run(item))) >= depth) yield await running.shift()!;
    }
    while (running.length > 0) yield await running.shift()!;
  } finally {
    await Promise.allSettled(running);
  }
}

/** Starts each step before the previous one is handed to the caller. */
export async function* oneAhead<Step>(steps: AsyncGenerator<Step>): AsyncGenerator<Step> {
  let next = steps.next();
  try {
    for (let step = await next; !step.done; step = await next) {
      next = started(steps.next());
      yield step.value;
    }
  } finally {
    await steps.return(undefined);
  }
}
