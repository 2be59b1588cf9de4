/** There is no context: each choice is the whole pair of sentences, joined by a word for its relation. */
import type { Benchmark, HubSource } from '../benchmark';
import { choiceExample, goldByLabel } from '../choice';
import { paperShots } from '../protocol';

const COLUMNS = ['premise', 'hypothesis', 'label'];
const RELATIONS = ['entailment', 'neutral', 'contradiction'];

const ENGLISH = ['right? Yes', 'right? Also', 'right? No'];
const JOINTS = new Map([
  ['de', ['richtig? Ja', 'richtig? Auch', 'richtig? Nein']],
  ['bg', ['правилно? да', 'правилно? така', 'правилно? не']],
]);

const source = (config: string): HubSource => ({
  repository: 'facebook/xnli',
  config,
  split: 'validation',
  shotSplit: 'train',
});

export const xnli: Benchmark = {
  title: 'XNLI',
  layouts: [COLUMNS],
  unnamedColumns: COLUMNS,
  sources: { en: source('en'), de: source('de'), bg: source('bg') },
  isGenerated: false,
  defaultShots: paperShots(0),
  shotDraw: () => 'spare',
  read(row, { language = 'en' }) {
    const joints = JOINTS.get(language) ?? ENGLISH;
    const choices = joints.map((joint) => `${row.text('premise')}, ${joint}, ${row.text('hypothesis')}`);
    const gold = goldByLabel(row, 'label', /\d/.test(row.text('label')) ? ['0', '1', '2'] : RELATIONS);
    return choiceExample('', choices, gold, 'acc');
  },
};
