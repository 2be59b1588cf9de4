import type { Benchmark } from '../benchmark';
import type { Row } from '../row';
import { sentenceCase, SHORT_ANSWER } from './asking';
import { filesOfId, imageOf } from './records';
import { liteSource, lmmsSource, withImages } from './sources';
import { answeredByTen, VQA_LAYOUTS } from './vqa';

const WAY_OUT = "\nWhen the provided information is insufficient, respond with 'Unanswerable'.";
const OFFICIAL_NAME = /^VizWiz_/;

/** Each image has one question, and on the Hub the question's id is the image's name. */
function imageName(row: Row): string | undefined {
  const id = row.firstOf('question_id') ?? '';
  return OFFICIAL_NAME.test(id) && !row.has('image') ? id.replace(/(\.jpg)?$/, '.jpg') : imageOf(row);
}

export const vizWiz: Benchmark = {
  title: 'VizWiz',
  ...answeredByTen({
    scorer: 'evalai',
    maxTokens: 64,
    promptOf: (question) => sentenceCase(question) + WAY_OUT + SHORT_ANSWER,
    namesOf(row) {
      const image = imageName(row);
      return { id: row.firstOf('question_id', 'id') ?? image, image };
    },
  }),
  layouts: [...VQA_LAYOUTS, ['image', 'answers']],
  ...withImages({
    lite: liteSource('vizwiz_vqa_val'),
    full: lmmsSource('VizWiz-VQA', { split: 'val', description: 'the validation split' }),
  }),
  imageFiles: filesOfId(),
  recognises: (row) => row.has('answerable') || OFFICIAL_NAME.test(imageName(row) ?? ''),
};
