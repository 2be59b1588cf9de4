import type { Benchmark } from './benchmark';
import { arcChallenge, arcEasy } from './language/arc';
import { multipleChoice } from './language/multiple-choice';
import { perplexity } from './language/perplexity';

/** Every benchmark, by the name that a study gives it. */
export const BENCHMARKS: Readonly<Record<string, Benchmark>> = {
  arc_challenge: arcChallenge,
  arc_easy: arcEasy,
  multiple_choice: multipleChoice,
  perplexity,
};

export const BENCHMARK_NAMES = Object.keys(BENCHMARKS);
