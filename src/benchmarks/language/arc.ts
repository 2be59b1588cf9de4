/** ARC's two sets differ only in their rows. */
import * as v from 'valibot';
import type { Benchmark, Example } from '../benchmark';
import { checkChoices, choiceExample, goldByLabel } from '../choice';
import { paperShots, questionPrompt } from '../protocol';
import { Text, type Row } from '../row';
import { clean } from './hellaswag';
import { isOkapi, OKAPI_COLUMNS, okapiOptions } from './okapi';

export const LabelledChoices = v.pipe(
  v.object({ text: v.array(Text), label: v.array(Text) }),
  v.check(({ text, label }) => text.length === label.length),
);

function readOriginal(row: Row, language: string | undefined): Example {
  const { text, label } = row.nested('choices', LabelledChoices, '{"text": ["ice", "steam"], "label": ["A", "B"]}');
  checkChoices(row, text);
  return choiceExample(questionPrompt(row.text('question'), language), text, goldByLabel(row, 'answerKey', label));
}

function readOkapi(row: Row): Example {
  const options = okapiOptions(row);
  const choices = [...options.values()].map(clean);
  checkChoices(row, choices);
  const prompt = questionPrompt(clean(row.text('instruction')), 'en');
  return choiceExample(prompt, choices, goldByLabel(row, 'answer', [...options.keys()]));
}

const arc = (title: string, sources: Benchmark['sources']): Benchmark => ({
  title,
  layouts: [['question', 'choices', 'answerKey'], OKAPI_COLUMNS],
  sources,
  isGenerated: false,
  defaultShots: paperShots(0),
  read: (row, task) => (isOkapi(row) ? readOkapi(row) : readOriginal(row, task.language)),
});

export const arcEasy = arc('ARC-Easy', {
  en: { repository: 'allenai/ai2_arc', config: 'ARC-Easy', split: 'test', shotSplit: 'train' },
  bg: { repository: 'INSAIT-Institute/arc-easy-bgeval', split: 'test' },
});

export const arcChallenge = arc('ARC-Challenge', {
  en: { repository: 'allenai/ai2_arc', config: 'ARC-Challenge', split: 'test', shotSplit: 'train' },
  de: { repository: 'alexandrainst/m_arc', config: 'de', split: 'test', shotSplit: 'train' },
  bg: { repository: 'INSAIT-Institute/arc-challenge-bgeval', split: 'test' },
});
