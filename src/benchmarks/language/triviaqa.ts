import * as v from 'valibot';
import { paperShots, questionPrompt, textTarget, writtenAnswer } from '../prompts';
import { Text } from '../row';

const Answer = v.object({ aliases: v.pipe(v.array(Text), v.nonEmpty()) });
const STOPS = ['\n', '.', ','];

export const triviaqa = writtenAnswer({
  title: 'TriviaQA',
  layouts: [['question', 'answer']],
  sources: {
    en: { repository: 'mandarjoshi/trivia_qa', config: 'rc.nocontext', split: 'validation', shotSplit: 'train' },
    bg: { repository: 'INSAIT-Institute/triviaqa-bgeval', split: 'validation' },
  },
  defaultShots: paperShots(5),
  shotDraw: () => 'spare',
  ask(row, { language }) {
    const { aliases } = row.nested('answer', Answer, '{"aliases": ["Sofia", "Serdica"]}');
    const isFork = language === 'bg';
    return {
      // The harness adds the mark even where the question has one.
      prompt: questionPrompt(`${row.text('question')}?`, language),
      stops: isFork ? [...STOPS, '</s>'] : STOPS,
      target: textTarget(aliases, isFork ? 'triviaqa-fork' : 'triviaqa', language),
    };
  },
});
