import * as v from 'valibot';
import { goldByLabel, multipleChoice, paperShots, promptWords } from '../prompts';
import { Text, type Row } from '../row';
import { isOkapi, OKAPI_COLUMNS } from './arc';

const LABELS = ['A', 'B', 'C', 'D'];
const Choices = v.pipe(v.array(Text), v.length(LABELS.length));

function optionsOf(row: Row): string[] {
  // The harness prints a missing option as Python's `None`.
  if (isOkapi(row)) return LABELS.map((letter) => row.textOr(`option_${letter}`, 'None'));
  return row.nested('choices', Choices, 'a list of four, such as ["1", "2", "4", "8"]');
}

export const mmlu = multipleChoice({
  title: 'MMLU',
  layouts: [['question', 'subject', 'choices', 'answer'], OKAPI_COLUMNS],
  sources: {
    // The harness reads a config for each subject, and this one holds them all.
    en: { repository: 'cais/mmlu', config: 'all', split: 'test', shotSplit: 'dev' },
    de: { repository: 'alexandrainst/m_mmlu', config: 'de', split: 'test', shotSplit: 'train' },
    bg: { repository: 'INSAIT-Institute/MMLU-bgeval', split: 'test', shotSplit: 'dev' },
  },
  defaultShots: paperShots(5),
  shotDraw: () => 'first',
  prompt(row, language) {
    const options = optionsOf(row).map((option, index) => `${LABELS[index]}. ${option}`);
    const question = row.text(isOkapi(row) ? 'instruction' : 'question').trim();
    return [question, ...options, promptWords(isOkapi(row) ? 'en' : language).answer].join('\n');
  },
  choices: () => LABELS,
  gold: (row) => goldByLabel(row, 'answer', isOkapi(row) || /[a-z]/i.test(row.text('answer')) ? LABELS : [...'0123']),
  metric: 'acc',
  details(row) {
    if (isOkapi(row)) return {};
    const subject = row.text('subject').trim().replaceAll('_', ' ');
    // The Bulgarian fork keeps the English header.
    return { subject, header: `The following are multiple choice questions (with answers) about ${subject}.\n\n` };
  },
});
