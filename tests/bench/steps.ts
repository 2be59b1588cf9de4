/** One failure must not cost the rest of a long run. */
import { messageOf } from '../../src/common/errors';

export const failures: string[] = [];

/** Gives what `work` gives, or undefined if it fails. */
export async function step<T>(label: string, work: () => Promise<T> | T): Promise<T | undefined> {
  const started = performance.now();
  try {
    const outcome = await work();
    console.error(`${label}: ${((performance.now() - started) / 1000).toFixed(1)} s`);
    return outcome;
  } catch (error) {
    console.error(`${label}:`, error);
    failures.push(`${label} failed: ${messageOf(error).split('\n')[0]}`);
    process.exitCode = 1;
    return undefined;
  }
}
