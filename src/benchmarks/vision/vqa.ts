/** What the benchmarks with ten people's answers share. */
import { VQA_SCORERS, type Target } from '../../scoring/scores';
import type { Task } from '../../study/study';
import type { Benchmark } from '../benchmark';
import type { Row } from '../row';
import { textsIn } from './records';

type VqaScorer = (typeof VQA_SCORERS)[number];

export const VQA_LAYOUTS = [
  ['question_id', 'answers'],
  ['question', 'answers'],
];

export function vqaScorers(usual: VqaScorer): Benchmark['scorers'] {
  return Object.fromEntries([usual, ...VQA_SCORERS].map((name) => [name, `VQA accuracy (${name})`]));
}

export function vqaTarget(row: Row, { scorer }: Task, usual: VqaScorer): Target {
  return {
    kind: 'vqa',
    answers: textsIn(row, 'answers', 'answer'),
    scorer: VQA_SCORERS.find((name) => name === scorer) ?? usual,
  };
}
