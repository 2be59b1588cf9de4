/** Without the OCR tokens, as lmms-eval asks it by default. */
import type { Benchmark } from '../benchmark';
import { imageExample, questionOf, sentenceCase, SHORT_ANSWER } from './asking';
import { filesOfId, imageOf } from './records';
import { liteSource, lmmsSource, withImages } from './sources';
import { VQA_LAYOUTS, vqaScorers, vqaTarget } from './vqa';

const SCORER = 'evalai';

export const textVqa: Benchmark = {
  title: 'TextVQA',
  layouts: VQA_LAYOUTS,
  ...withImages({
    lite: liteSource('textvqa_val'),
    full: lmmsSource('textvqa', { split: 'validation', description: 'the validation split' }),
  }),
  scorers: vqaScorers(SCORER),
  takesQuestions: true,
  imageFiles: filesOfId(),
  recognises: (row) => row.has('question_tokens') || row.has('ocr_tokens'),
  read(row, task, isChat) {
    const question = questionOf(row);
    return imageExample(
      {
        id: row.firstOf('question_id'),
        image: imageOf(row),
        question,
        prompt: question && sentenceCase(question) + SHORT_ANSWER,
        maxTokens: 64,
        target: vqaTarget(row, task, SCORER),
      },
      task,
      isChat,
    );
  },
};
