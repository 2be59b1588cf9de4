import * as v from 'valibot';
import type { Benchmark, Example } from '../benchmark';
import { choiceExample, goldByLabel } from '../choice';
import { paperShots, promptWords } from '../protocol';
import { Text, type Row } from '../row';
import { isOkapi, OKAPI_COLUMNS } from './okapi';

const LABELS = ['A', 'B', 'C', 'D'];
const Choices = v.pipe(v.array(Text), v.length(LABELS.length));

function lettered(question: string, choices: readonly string[], gold: number, language: string | undefined): Example {
  const lines = [question.trim(), ...choices.map((choice, index) => `${LABELS[index]}. ${choice}`)];
  return choiceExample([...lines, promptWords(language).answer].join('\n'), LABELS, gold, 'acc');
}

/** The Bulgarian fork keeps the English header. */
function readOriginal(row: Row, language: string | undefined): Example {
  const choices = row.nested('choices', Choices, 'a list of four, such as ["1", "2", "4", "8"]');
  const isLetter = /[a-z]/i.test(row.text('answer'));
  const gold = goldByLabel(row, 'answer', isLetter ? LABELS : ['0', '1', '2', '3']);
  const subject = row.text('subject').trim().replaceAll('_', ' ');
  const header = `The following are multiple choice questions (with answers) about ${subject}.\n\n`;
  return { ...lettered(row.text('question'), choices, gold, language), header, subject };
}

/** No header and no subjects. The harness's template prints a lost option as Python does. */
function readOkapi(row: Row): Example {
  const choices = LABELS.map((letter) => row.textOr(`option_${letter}`, 'None'));
  return lettered(row.text('instruction'), choices, goldByLabel(row, 'answer', LABELS), 'en');
}

export const mmlu: Benchmark = {
  title: 'MMLU',
  layouts: [['question', 'subject', 'choices', 'answer'], OKAPI_COLUMNS],
  sources: {
    // The harness reads a config for each subject, and this one holds them all.
    en: { repository: 'cais/mmlu', config: 'all', split: 'test', shotSplit: 'dev' },
    de: { repository: 'alexandrainst/m_mmlu', config: 'de', split: 'test', shotSplit: 'train' },
    bg: { repository: 'INSAIT-Institute/MMLU-bgeval', split: 'test', shotSplit: 'dev' },
  },
  isGenerated: false,
  defaultShots: paperShots(5),
  shotDraw: () => 'first',
  read: (row, task) => (isOkapi(row) ? readOkapi(row) : readOriginal(row, task.language)),
};
