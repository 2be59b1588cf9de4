/** Without the OCR tokens, as lmms-eval asks it by default. */
import type { Benchmark } from '../benchmark';
import { sentenceCase, SHORT_ANSWER } from './asking';
import { filesOfId } from './records';
import { liteSource, lmmsSource, withImages } from './sources';
import { answeredByTen } from './vqa';

export const textVqa: Benchmark = {
  title: 'TextVQA',
  ...answeredByTen({ scorer: 'evalai', maxTokens: 64, promptOf: (question) => sentenceCase(question) + SHORT_ANSWER }),
  ...withImages({
    lite: liteSource('textvqa_val'),
    full: lmmsSource('textvqa', { split: 'validation', description: 'the validation split' }),
  }),
  imageFiles: filesOfId(),
  recognises: (row) => row.has('question_tokens') || row.has('ocr_tokens'),
};
