import { goldByLabel, multipleChoice, paperShots, questionPrompt } from '../prompts';

const OPTION = /[abcd] \) ([^\n]*?), |e \) ([^\n]*?)(?=\n?$)/g;

export const mathqa = multipleChoice({
  title: 'MathQA',
  layouts: [['Problem', 'options', 'correct']],
  sources: {
    en: { repository: 'regisss/math_qa', split: 'test', shotSplit: 'train' },
    bg: { repository: 'INSAIT-Institute/mathqa-bgeval', split: 'test' },
  },
  defaultShots: paperShots(0),
  prompt: (row, language) => questionPrompt(row.text('Problem'), language),
  choices: (row) =>
    [...row.text('options').matchAll(OPTION)].map(([, text, last]) => (text ?? last!).replace(/[ ,]+$/, '')),
  gold(row, choices) {
    const gold = goldByLabel(row, 'correct', [...'abcde']);
    if (choices.length >= 2 && gold < choices.length) return gold;
    return row.leaveOut('its options cannot be told apart. Write them as "a ) 1 , b ) 2 , c ) 3 , d ) 4 , e ) 5".');
  },
});
