/** A benchmark turns one row of data into requests and a target. This file finds those of list.ts by name. */
import type { Benchmark } from './benchmark';
import * as listed from './list';

const CHOICE = ['arc_challenge', 'arc_easy', 'belebele', 'exams', 'hellaswag', 'mathqa', 'mmlu', 'winogrande', 'xnli'];
const WRITTEN = ['gsm8k', 'triviaqa'];
const VISION = ['caption', 'flickr30k', 'textcaps', 'vqav2', 'ocrvqa', 'gqa', 'vizwiz', 'textvqa'];

/** The benchmarks in the language-transfer table of Alexandrov et al. */
export const TRANSFER_BENCHMARKS = [...CHOICE, ...WRITTEN];

/** A dropped file is taken for the first benchmark that fits its columns. One that is not named here comes last. */
const ORDER = [...CHOICE, 'multiple_choice', 'question_answer', ...WRITTEN, 'perplexity', ...VISION];

export const BENCHMARK_NAMES = [...new Set([...ORDER, ...Object.keys(listed)])];

export const BENCHMARKS: Readonly<Record<string, Benchmark>> = Object.fromEntries(
  BENCHMARK_NAMES.map((name) => [name, listed[name as keyof typeof listed]]),
);
