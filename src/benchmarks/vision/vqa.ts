/** What the benchmarks with ten people's answers share. */
import { VQA_SCORERS, vqaTitle, type VqaScorer } from '../../scoring/vqa';
import type { Benchmark } from '../benchmark';
import type { Row } from '../row';
import { imageExample, questionOf, type ImageQuestion } from './asking';
import { imageOf, textsIn } from './records';

export const VQA_LAYOUTS = [
  ['question_id', 'answers'],
  ['question', 'answers'],
];

interface Protocol {
  /** Unless the task names another. */
  scorer: VqaScorer;
  maxTokens: number;
  promptOf(question: string): string;
  namesOf?(row: Row): Pick<ImageQuestion, 'id' | 'image'>;
}

export function answeredByTen({
  scorer: usual,
  maxTokens,
  promptOf,
  namesOf = (row) => ({ id: row.firstOf('question_id'), image: imageOf(row) }),
}: Protocol): Pick<Benchmark, 'layouts' | 'scorers' | 'takesQuestions' | 'read'> {
  return {
    layouts: VQA_LAYOUTS,
    scorers: Object.fromEntries([usual, ...VQA_SCORERS].map((name) => [name, vqaTitle(name)])),
    takesQuestions: true,
    read(row, task, isChat) {
      const question = questionOf(row);
      const scorer = VQA_SCORERS.find((name) => name === task.scorer) ?? usual;
      return imageExample(
        {
          ...namesOf(row),
          question,
          prompt: question && promptOf(question),
          maxTokens,
          target: { kind: 'vqa', answers: textsIn(row, 'answers', 'answer'), scorer },
        },
        task,
        isChat,
      );
    },
  };
}
