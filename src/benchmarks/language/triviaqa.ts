import * as v from 'valibot';
import type { Benchmark } from '../benchmark';
import { generatedExample } from '../generated';
import { paperShots, questionPrompt } from '../protocol';
import { Text } from '../row';

const Answer = v.object({ aliases: v.pipe(v.array(Text), v.nonEmpty()) });
const STOPS = ['\n', '.', ','];

export const triviaQa: Benchmark = {
  title: 'TriviaQA',
  layouts: [['question', 'answer']],
  sources: {
    en: { repository: 'mandarjoshi/trivia_qa', config: 'rc.nocontext', split: 'validation', shotSplit: 'train' },
    bg: { repository: 'INSAIT-Institute/triviaqa-bgeval', split: 'validation' },
  },
  isGenerated: true,
  defaultShots: paperShots(5),
  shotDraw: () => 'spare',
  read(row, task) {
    const { aliases } = row.nested('answer', Answer, '{"aliases": ["Sofia", "Serdica"]}');
    const isFork = task.language === 'bg';
    return generatedExample(
      {
        // The harness adds the mark even where the question has one.
        prompt: questionPrompt(`${row.text('question')}?`, task.language),
        stops: isFork ? [...STOPS, '</s>'] : STOPS,
        answers: aliases,
        rule: isFork ? 'triviaqa-fork' : 'triviaqa',
        shown: aliases[0]!,
      },
      task,
    );
  },
};
