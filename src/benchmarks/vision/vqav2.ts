import type { Benchmark } from '../benchmark';
import { imageExample, questionOf, SHORT_ANSWER } from './asking';
import { cocoFiles, filesOfId, imageOf } from './records';
import { liteSource, lmmsSource, withImages } from './sources';
import { VQA_LAYOUTS, vqaScorers, vqaTarget } from './vqa';

const SCORER = 'vqa_always';

export const vqaV2: Benchmark = {
  title: 'VQA v2',
  layouts: VQA_LAYOUTS,
  ...withImages({
    lite: liteSource('vqav2_val'),
    full: lmmsSource('VQAv2', { split: 'validation', description: 'the validation split' }),
  }),
  scorers: vqaScorers(SCORER),
  takesQuestions: true,
  imageFiles: filesOfId(cocoFiles),
  recognises: (row) => row.has('multiple_choice_answer'),
  read(row, task, isChat) {
    const question = questionOf(row);
    return imageExample(
      {
        id: row.firstOf('question_id'),
        image: imageOf(row),
        question,
        prompt: question && question + SHORT_ANSWER,
        maxTokens: 16,
        target: vqaTarget(row, task, SCORER),
      },
      task,
      isChat,
    );
  },
};
