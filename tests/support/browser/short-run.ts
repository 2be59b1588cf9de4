/** A playground run that is short enough for a slow browser, and long enough to move the scores. */
import { expect } from 'vitest';
import { settingsIn } from '../../../src/playground/settings';
import { reportOf } from '../../../src/report/report-of';
import { openPlayground } from '../playground';

const QUERY = 'order=reading&steps=8';

export const SHORT_RUN = `#playground?${QUERY}`;

/** Node's training is checked against PyTorch. A browser rounds differently, which may flip one item in a hundred. */
export async function assertTrainedAsInNode(result) {
  const run = await (await openPlayground()).finish(settingsIn(QUERY));
  const [before, after] = reportOf(await run.record.result()).scores.flat();
  expect(Math.abs(after - before)).toBeGreaterThan(2);
  const scores = reportOf(result).scores.flat();
  expect(scores).toHaveLength(2);
  expect(Math.abs(scores[0] - before)).toBeLessThan(1.5);
  expect(Math.abs(scores[1] - after)).toBeLessThan(1.5);
}
