import type { Benchmark } from '../benchmark';
import { choiceExample, goldByLabel } from '../choice';
import { paperShots, questionPrompt } from '../protocol';

const OPTION = /[abcd] \) [^\n]*?, |e \) [^\n]*?(?=\n?$)/g;

export const mathQa: Benchmark = {
  title: 'MathQA',
  layouts: [['Problem', 'options', 'correct']],
  sources: {
    en: { repository: 'regisss/math_qa', split: 'test', shotSplit: 'train' },
    bg: { repository: 'INSAIT-Institute/mathqa-bgeval', split: 'test' },
  },
  isGenerated: false,
  defaultShots: paperShots(0),
  read(row, task) {
    const options = row.text('options').match(OPTION) ?? [];
    const choices = options.map((option) => option.slice('a ) '.length).replace(/[ ,]+$/, ''));
    const gold = goldByLabel(row, 'correct', [...'abcde']);
    if (choices.length < 2 || gold >= choices.length) {
      row.leaveOut('its options cannot be told apart. Write them as "a ) 1 , b ) 2 , c ) 3 , d ) 4 , e ) 5".');
    }
    return choiceExample(questionPrompt(row.text('Problem'), task.language), choices, gold);
  },
};
