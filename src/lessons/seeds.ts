/** What holds when the methods are trained again with other seeds. `npm run bench -- playground-seeds` records the runs. */
import { groupBy } from '../common/groups';
import { mean } from '../common/numbers';
import { clusteredMean, tInterval, tTest } from '../metrics/statistics/inference';
import { queryOf, settingsIn, type Base, type Method, type Settings } from '../playground/settings';
import { formatValue, signed } from '../report/wording';
import { judged, type Gap } from './gaps';
import recorded from './seeds.json';

/** A playground run's last A_t and F_t, by the query of its link. */
export type SeededRuns = Record<string, { average: number; forgetting: number; similarities?: number[] }>;

export const SEEDED_RUNS: SeededRuns = recorded;

type Pair = Settings & { gap: number };

const meansBy = (pairs: readonly Pair[], keyOf: (pair: Pair) => unknown): number[] =>
  Array.from(groupBy(pairs, keyOf).values(), (own) => mean(own.map(({ gap }) => gap)));

/** Pairs each run of `method` with that of `baseline`. */
export function gapOverSeeds(
  runs: SeededRuns,
  base: Base,
  [baseline, method]: [Method, Method],
  metric: 'average' | 'forgetting',
): Gap & { pairs: Pair[] } {
  const pairs = Object.entries(runs).flatMap(([query, own]) => {
    const settings = settingsIn(query);
    const other = runs[queryOf({ ...settings, method: baseline })];
    return other && settings.base === base && settings.method === method
      ? { ...settings, gap: own[metric] - other[metric] }
      : [];
  });
  // The orders of one seed share their batches. But five seeds may agree by luck, so the larger error counts.
  const [bySeed, byRun] = [
    clusteredMean(meansBy(pairs, ({ seed }) => seed)),
    clusteredMean(pairs.map(({ gap }) => gap)),
  ];
  const estimate = bySeed.error > byRun.error ? bySeed : byRun;
  return { difference: estimate.value, interval: tInterval(estimate), p: tTest(estimate), pairs };
}

/** `inRecording` is what the weighting adds to the last A_t in the lesson's own recording. */
export function weightingFinding(runs: SeededRuns, base: Base, inRecording: number): string {
  const { pairs, ...gap } = gapOverSeeds(runs, base, ['regularised', 'similarity'], 'average');
  const { sign, text } = judged([gap])[0]!;
  const [seeds, byOrder] = [new Set(pairs.map(({ seed }) => seed)).size, meansBy(pairs, ({ order }) => order.join())];
  const verdict = sign > 0 ? 'helps' : sign < 0 ? 'does harm' : 'shows neither gain nor harm overall';
  const similarity = mean(pairs.flatMap((pair) => runs[queryOf(pair)]!.similarities!));
  return (
    `Weighting by similarity ${verdict}. Here it ends ${formatValue(Math.abs(inRecording))} points ` +
    `${inRecording < 0 ? 'below' : 'above'} plain regularisation, but that is one seed. Trained again in the playground, with ` +
    `${seeds} seeds in each of ${byOrder.length} orders, it changed the last Aₜ by ${text}. The orders’ own means ran from ` +
    `${signed(Math.min(...byOrder), 1)} to ${signed(Math.max(...byOrder), 1)}. These tasks have a mean similarity of only ` +
    `${similarity.toFixed(2)}, so it leaves most of the penalty in place. That says little about larger models.`
  );
}
