/** A benchmark turns one row of data into requests and a target. This file finds those of list.ts by name. */
import { InputError, suggest } from '../common/errors';
import type { Task } from '../study/study';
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

export const benchmarkOf = (task: Task): Benchmark => BENCHMARKS[task.benchmark]!;

export const shotsOf = (task: Task): number => task.shots ?? benchmarkOf(task).defaultShots(task.language);

/** Refuses a setting of the task that its benchmark does not have. */
export function checkSettings(task: Task): void {
  const { title, scorers, splits, imageFiles, takesQuestions } = benchmarkOf(task);
  const offered = { scorer: scorers, images: imageFiles, split: splits, questions: takesQuestions };
  for (const field of ['scorer', 'images', 'split', 'questions'] as const) {
    if (task[field] !== undefined && !offered[field])
      throw new InputError(`${title} takes no "${field}". Remove the field.`);
  }
  // A file's own rows say which splits it has.
  for (const field of task.data === undefined ? (['scorer', 'split'] as const) : (['scorer'] as const)) {
    const [name, known] = [task[field], Object.keys(offered[field] ?? {})];
    if (name && !known.includes(name))
      throw new InputError(`${title} has no ${field} "${name}". ${suggest(name, known)}`);
  }
}
