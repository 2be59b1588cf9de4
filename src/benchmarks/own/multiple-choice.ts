/** A user's own questions, asked as ARC's are. */
import type { Benchmark } from '../benchmark';
import { choiceExample } from '../choice';
import { askedIn } from './asked';
import { QUESTION } from './columns';
import { plainPromptOf } from './plain-prompt';
import { GOLD_COLUMNS, isQuiz, quizIn, withLetters } from './quiz';

export const multipleChoice: Benchmark = {
  title: 'Multiple choice',
  layouts: [
    [QUESTION, 'choices', GOLD_COLUMNS],
    [QUESTION, GOLD_COLUMNS],
  ],
  isOwn: true,
  sources: {},
  isGenerated: false,
  defaultShots: () => 0,
  suits: isQuiz,
  regroup: withLetters,
  read(row, task, isChat) {
    const { turns, tools, ...asked } = askedIn(row);
    const { question, choices, gold } = quizIn(row, asked.question);
    const before = isChat ? { turns: [] } : { turns, tools };
    const { prompt } = plainPromptOf(row, { ...asked, ...before, format: 'question', question }, task.language);
    return {
      ...choiceExample(prompt, choices, gold),
      ...(isChat && turns.length > 0 && { turns }),
      ...(isChat && tools && { tools }),
    };
  },
};
