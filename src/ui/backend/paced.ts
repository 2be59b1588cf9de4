/** A run reports after every tensor and every pass, far more often than anyone can read. */
const PAUSE_MS = 200;

export interface Paced<T> {
  (value: T): void;
  cancel(): void;
}

/** The latest value is never dropped: it waits for the pause to end. */
export function paced<T>(show: (value: T) => void): Paced<T> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  let waiting: [T] | undefined;
  function offer(value: T): void {
    waiting = timer === undefined ? undefined : [value];
    if (waiting) return;
    timer = setTimeout(() => {
      timer = undefined;
      if (waiting) offer(...waiting);
    }, PAUSE_MS);
    show(value);
  }
  return Object.assign(offer, { cancel: () => clearTimeout(timer) });
}
