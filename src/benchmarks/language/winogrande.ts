/** The choices lie in the context here: each fills the blank, and the rest of the sentence is scored after it. */
import type { Benchmark } from '../benchmark';
import { goldByLabel, paperShots } from '../prompts';

export const winogrande: Benchmark = {
  title: 'WinoGrande',
  layouts: [['sentence', 'option1', 'option2', 'answer']],
  sources: {
    en: { repository: 'allenai/winogrande', config: 'winogrande_xl', split: 'validation', shotSplit: 'train' },
    bg: { repository: 'INSAIT-Institute/winogrande-bgeval', split: 'validation' },
  },
  isGenerated: false,
  defaultShots: paperShots(0),
  shotDraw: () => 'spare',
  read(row) {
    const sentence = row.text('sentence');
    const blank = sentence.indexOf('_');
    if (blank < 0) row.fail('the sentence has no blank. Write _ where the option goes.');
    const choices = [row.text('option1'), row.text('option2')];
    const contexts = choices.map((choice) => sentence.slice(0, blank) + choice);
    const rest = sentence.slice(blank + 1).trim();
    const gold = goldByLabel(row, 'answer', ['1', '2']);
    return {
      requests: contexts.map((context) => ({ kind: 'likelihood', context, continuations: [` ${rest}`] })),
      target: { kind: 'choice', choices, gold, metric: 'acc' },
      solved: { prompt: contexts[gold]!, gap: ' ', answer: rest },
    };
  },
};
