/** ARC's two sets differ only in their rows. */
import * as v from 'valibot';
import type { Benchmark } from '../benchmark';
import { checkedChoices, goldByLabel, multipleChoice, paperShots, questionPrompt } from '../prompts';
import { Text, type Row } from '../row';
import { withoutMarkup } from './hellaswag';

/** The Okapi project's translations of ARC and MMLU have columns of their own. */
export const OKAPI_COLUMNS = ['instruction', 'option_a', 'option_b', 'answer'];
export const isOkapi = (row: Row): boolean => row.has('instruction') || row.has('option_a');

export const LabelledChoices = v.pipe(
  v.object({ text: v.array(Text), label: v.array(Text) }),
  v.check(({ text, label }) => text.length === label.length),
);

function optionsOf(row: Row): { text: string[]; label: string[] } {
  if (!isOkapi(row)) return row.nested('choices', LabelledChoices, '{"text": ["ice", "steam"], "label": ["A", "B"]}');
  const label = [...'ABCDE'].filter((letter) => row.has(`option_${letter}`));
  return { text: label.map((letter) => withoutMarkup(row.text(`option_${letter}`))), label };
}

const arc = (title: string, sources: Benchmark['sources']): Benchmark =>
  multipleChoice({
    title,
    layouts: [['question', 'choices', 'answerKey'], OKAPI_COLUMNS],
    sources,
    defaultShots: paperShots(0),
    prompt: (row, language) =>
      isOkapi(row)
        ? questionPrompt(withoutMarkup(row.text('instruction')), 'en')
        : questionPrompt(row.text('question'), language),
    choices: (row) => checkedChoices(row, optionsOf(row).text),
    gold: (row) => goldByLabel(row, isOkapi(row) ? 'answer' : 'answerKey', optionsOf(row).label),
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
