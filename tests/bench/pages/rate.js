const WARM_UP_MS = 500;
const TIMED_MS = 1000;

export const randomValues = (length) => Float32Array.from({ length }, () => Math.random() - 0.5);

async function repeat(work, milliseconds) {
  const started = performance.now();
  let times = 0;
  for (; performance.now() - started < milliseconds; times++) await work();
  return (1000 * times) / (performance.now() - started);
}

/** Times a second, once the compiler has had time to optimise. */
export async function rateOf(work) {
  await repeat(work, WARM_UP_MS);
  return repeat(work, TIMED_MS);
}
