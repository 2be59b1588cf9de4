/** There is no context: each choice is the whole pair of sentences, joined by a word for its relation. */
import { goldByLabel, multipleChoice, paperShots } from '../prompts';

const COLUMNS = ['premise', 'hypothesis', 'label'];
const RELATIONS = ['entailment', 'neutral', 'contradiction'];

const ENGLISH = ['right? Yes', 'right? Also', 'right? No'];
const JOINTS = new Map([
  ['de', ['richtig? Ja', 'richtig? Auch', 'richtig? Nein']],
  ['bg', ['правилно? да', 'правилно? така', 'правилно? не']],
]);

const SOURCE = { repository: 'facebook/xnli', split: 'validation', shotSplit: 'train' };

export const xnli = multipleChoice({
  title: 'XNLI',
  layouts: [COLUMNS],
  unnamedColumns: COLUMNS,
  sources: { en: { ...SOURCE, config: 'en' }, de: { ...SOURCE, config: 'de' }, bg: { ...SOURCE, config: 'bg' } },
  defaultShots: paperShots(0),
  shotDraw: () => 'spare',
  prompt: () => '',
  choices: (row, language = 'en') =>
    (JOINTS.get(language) ?? ENGLISH).map((joint) => `${row.text('premise')}, ${joint}, ${row.text('hypothesis')}`),
  gold: (row) => goldByLabel(row, 'label', /\d/.test(row.text('label')) ? ['0', '1', '2'] : RELATIONS),
  metric: 'acc',
});
