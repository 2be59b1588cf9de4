/** A user's own questions, each perhaps about an image, answered in the model's words. */
import * as v from 'valibot';
import type { Benchmark } from '../benchmark';
import { askingOf, generatedExample } from '../generated';
import { Text } from '../row';
import { withoutImageMark } from '../vision/asking';
import { imageOf } from '../vision/records';

const Answers = v.pipe(v.array(v.pipe(Text, v.trim(), v.nonEmpty())), v.nonEmpty());
const MAX_TOKENS = 64;

export const questionAnswer: Benchmark = {
  title: 'Question and answer',
  layouts: [['question', 'answer']],
  sources: {},
  isGenerated: true,
  defaultShots: () => 0,
  imageFiles: (image) => [image],
  read(row, task, isChat) {
    const image = row.hasImage ? imageOf(row) : undefined;
    const typed = row.text('question').trim();
    const question = image === undefined ? typed : withoutImageMark(typed);
    if (question === '') row.fail('its question is only the mark <image>. Write the question, or use "caption".');
    const answers = row.isList('answer')
      ? row.nested('answer', Answers, 'text, or a list such as ["Sofia", "София"]')
      : [row.text('answer').trim()];
    const asking = askingOf(question, task, isChat);
    return {
      ...generatedExample({ ...asking, answers, rule: 'words', shown: answers[0]!, maxTokens: MAX_TOKENS }, task),
      question,
      image,
    };
  },
};
