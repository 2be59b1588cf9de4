import { GQA_RULES } from '../../scoring/match';
import type { Benchmark } from '../benchmark';
import { imageExample, questionOf, SHORT_ANSWER } from './asking';
import { filesOfId, imageOf, textsIn } from './records';
import { liteSource, lmmsSource, withImages } from './sources';

const imageTable = lmmsSource('GQA', { config: 'testdev_balanced_images', split: 'testdev' });

export const gqa: Benchmark = {
  title: 'GQA',
  layouts: [
    ['question', 'answer'],
    ['id', 'answer'],
    ['question_id', 'answer'],
  ],
  ...withImages({
    lite: { ...liteSource('gqa'), imageTable },
    full: lmmsSource('GQA', {
      config: 'testdev_balanced_instructions',
      split: 'testdev',
      imageTable,
      description: 'the balanced test-dev split',
    }),
  }),
  scorers: Object.fromEntries(Object.keys(GQA_RULES).map((name) => [name, `exact match (${name})`])),
  imageFiles: filesOfId(),
  recognises: (row) => row.has('imageId'),
  read(row, task, isChat) {
    if (row.firstOf('isBalanced')?.toLowerCase() === 'false') row.leaveOut('GQA scores only its balanced questions.');
    const question = questionOf(row);
    const rule = GQA_RULES[(task.scorer ?? 'lmms_eval') as keyof typeof GQA_RULES];
    return imageExample(
      {
        id: row.firstOf('question_id', 'questionId', 'id'),
        image: imageOf(row),
        question,
        prompt: question && question + SHORT_ANSWER,
        maxTokens: 16,
        target: { kind: 'text', answers: textsIn(row, 'answer'), rule, language: task.language ?? 'en' },
      },
      task,
      isChat,
    );
  },
};
