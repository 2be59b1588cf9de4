/** A user's own questions, answered in the model's words. */
import * as v from 'valibot';
import type { Benchmark } from '../benchmark';
import { generatedExample } from '../generated';
import { questionPrompt } from '../protocol';
import { Text } from '../row';

const Answers = v.pipe(v.array(v.pipe(Text, v.trim(), v.nonEmpty())), v.nonEmpty());
const MAX_TOKENS = 64;

export const questionAnswer: Benchmark = {
  title: 'Question and answer',
  layouts: [['question', 'answer']],
  sources: {},
  isGenerated: true,
  defaultShots: () => 0,
  read(row, task, isChat) {
    const question = row.text('question').trim();
    const answers = row.isList('answer')
      ? row.nested('answer', Answers, 'text, or a list such as ["Sofia", "София"]')
      : [row.text('answer').trim()];
    // A chat model ends its own turn; a base model goes on to the next question.
    const asking = isChat
      ? { prompt: question, stops: [] }
      : { prompt: questionPrompt(question, task.language), stops: ['\n'] };
    return generatedExample({ ...asking, answers, rule: 'words', shown: answers[0]!, maxTokens: MAX_TOKENS }, task);
  },
};
