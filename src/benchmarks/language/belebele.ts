/** The harness words the prompt in English for every language. */
import type { HubSource } from '../benchmark';
import { goldByLabel, multipleChoice, paperShots } from '../prompts';

const LABELS = ['A', 'B', 'C', 'D'];
const ANSWER_COLUMNS = ['mc_answer1', 'mc_answer2', 'mc_answer3', 'mc_answer4'];

const source = (config: string): HubSource => ({ repository: 'facebook/belebele', config, split: 'test' });

export const belebele = multipleChoice({
  title: 'Belebele',
  layouts: [['flores_passage', 'question', ...ANSWER_COLUMNS, 'correct_answer_num']],
  sources: { en: source('eng_Latn'), de: source('deu_Latn'), bg: source('bul_Cyrl') },
  defaultShots: paperShots(0),
  shotDraw: () => 'first',
  prompt(row) {
    const answers = ANSWER_COLUMNS.map((column, index) => `${LABELS[index]}: ${row.text(column)}`);
    return [`P: ${row.text('flores_passage')}`, `Q: ${row.text('question').trim()}`, ...answers, 'Answer:'].join('\n');
  },
  choices: () => LABELS,
  gold: (row) => goldByLabel(row, 'correct_answer_num', ['1', '2', '3', '4']),
});
