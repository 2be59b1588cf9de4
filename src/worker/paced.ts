/** A run reports after every tensor and every pass, far more often than anyone can read. */
const PAUSE_MS = 200;
/** Showing takes longer as a study grows, so the pause is also at least this many times the last showing. */
const PAUSE_IN_SHOWINGS = 20;
const LONGEST_PAUSE_MS = 2000;

/** Calls `show` with pauses in between. The latest value is never dropped: it waits for the pause to end. */
export function paced<T>(show: (value: T) => void): ((value: T) => void) & { cancel(): void } {
  let timer: ReturnType<typeof setTimeout> | undefined;
  let waiting: [T] | undefined;
  function offer(value: T): void {
    waiting = timer === undefined ? undefined : [value];
    if (waiting) return;
    const started = performance.now();
    show(value);
    const pause = Math.min(LONGEST_PAUSE_MS, Math.max(PAUSE_MS, PAUSE_IN_SHOWINGS * (performance.now() - started)));
    timer = setTimeout(() => {
      timer = undefined;
      if (waiting) offer(...waiting);
    }, pause);
  }
  return Object.assign(offer, { cancel: () => clearTimeout(timer) });
}
