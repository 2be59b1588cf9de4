import type { Benchmark } from '../benchmark';
import { SHORT_ANSWER } from './asking';
import { cocoFiles, filesOfId } from './records';
import { liteSource, lmmsSource, withImages } from './sources';
import { answeredByTen } from './vqa';

export const vqaV2: Benchmark = {
  title: 'VQA v2',
  ...answeredByTen({ scorer: 'vqa_always', maxTokens: 16, promptOf: (question) => question + SHORT_ANSWER }),
  ...withImages({
    lite: liteSource('vqav2_val'),
    full: lmmsSource('VQAv2', { split: 'validation', description: 'the validation split' }),
  }),
  imageFiles: filesOfId(cocoFiles),
  recognises: (row) => row.has('multiple_choice_answer'),
};
