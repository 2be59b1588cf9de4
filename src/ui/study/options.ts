/** What the page's lists offer, by value and wording. */
import { BENCHMARKS } from '../../benchmarks/benchmarks';
import type { Merge, PeakRule, Study } from '../../study/study';

type Options<Value> = readonly (readonly [value: Value, text: string])[];

export const PRECISION_NAMES: Options<Study['precision']> = [
  ['q8', 'q8: close to exact'],
  ['f32', 'f32: exact, most memory'],
  ['q4', 'q4: rough, least memory'],
];

export const PEAK_RULE_NAMES: Options<PeakRule> = [
  ['all-earlier', 'All earlier training stages'],
  ['since-learned', 'Since the task was learned'],
  ['with-initial', 'Zero-shot row included'],
];

export const SHOT_ORDER_NAMES: Options<NonNullable<Study['shotOrder']>> = [
  ['first', 'First rows: fast'],
  ['harness', 'The harness’s draw: slow'],
];

export const MERGE_METHOD_NAMES: Options<Merge['method']> = [
  ['slerp', 'SLERP'],
  ['linear', 'Linear'],
  ['model_stock', 'Model Stock'],
];

export const BENCHMARK_TITLES: Options<string> = Object.entries(BENCHMARKS).map(([name, { title }]) => [name, title]);
