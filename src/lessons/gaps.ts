/** Whether one method ended better than another, by a paired test on the items. */
import { learnedAlong } from '../metrics/continual';
import { ALPHA, clusteredMean, holm, tInterval, tTest } from '../metrics/statistics/inference';
import { clustersOf, compare, compareRests, jointP, type Comparison } from '../metrics/statistics/samples';
import { signed } from '../report/wording';
import { mean } from '../common/numbers';
import type { Result } from '../result/result';
import { itemScores } from '../result/scores';
import { pathTo } from '../study/sequences';

export type Gap = Pick<Comparison, 'difference' | 'interval' | 'p'>;

/** The gap in A_t between two stages that learned the same tasks. Items that share an image are one cluster. */
export function averageGap(result: Result, from: number, to: number): Gap {
  const { study, tasks } = result;
  const scores = itemScores(result);
  const learned = learnedAlong({ ...study, scores: [] }, pathTo(study.stages, to)).map(({ task }) => task);
  const gaps = learned.map((task) =>
    scores[to]![task]!.map((own, item) => own!.score - scores[from]![task]![item]!.score),
  );
  // Each task weighs the same in A_t, and the tasks are not drawn at random, so only the spread within each is noise.
  const usualSize = mean(gaps.map(({ length }) => length));
  const residuals = gaps.flatMap((own) => {
    const centre = mean(own);
    return own.map((gap) => ((gap - centre) * usualSize) / own.length);
  });
  const images = learned.flatMap((task) => tasks[task]!.items.map(({ image }) => image));
  const estimate = { ...clusteredMean(residuals, clustersOf(images)), value: mean(gaps.map(mean)) };
  return { difference: estimate.value, interval: tInterval(estimate), p: tTest(estimate) };
}

/** The gap in per cent. Like a verdict, it is significant only if it also holds without each text's first token. */
export function perplexityGap(result: Result, task: number, from: number, to: number): Gap {
  const sample = { scores: itemScores(result).map((row) => row[task]!.map((score) => score!)) };
  const whole = compare(sample, from, to)!;
  return { ...whole, p: jointP(whole, compareRests(sample, from, to, false)) };
}

export interface JudgedGap {
  /** It is 0 if the gap is not significant. */
  sign: number;
  /** Such as "+3.0 (+1.2 to +4.8)". */
  text: string;
}

/** Tests the gaps together, with Holm's correction for multiple comparisons. */
export function judged(gaps: readonly Gap[], unit = ''): JudgedGap[] {
  const adjusted = holm(gaps.map(({ p }) => p));
  const write = (value: number): string => signed(value, 1).replace('±', '') + unit;
  return gaps.map(({ difference, interval }, index) => ({
    sign: adjusted[index]! < ALPHA ? Math.sign(difference) : 0,
    text: `${write(difference)} (${interval.map(write).join(' to ')})`,
  }));
}
