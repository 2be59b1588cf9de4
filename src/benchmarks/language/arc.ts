/** ARC's two sets differ only in their rows. */
import * as v from 'valibot';
import type { Benchmark, Example } from '../benchmark';
import { checkChoices, choiceExample, goldByLabel, paperShots, questionPrompt } from '../choice';
import { Text, type Row } from '../row';
import { clean, OKAPI_COLUMNS, okapiOptions } from './okapi';

const Choices = v.pipe(
  v.object({ text: v.array(Text), label: v.array(Text) }),
  v.check(({ text, label }) => text.length === label.length),
);

function readOriginal(row: Row, language: string | undefined): Example {
  const { text, label } = row.nested('choices', Choices, '{"text": ["ice", "steam"], "label": ["A", "B"]}');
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

const arc = (title: string): Benchmark => ({
  title,
  layouts: [['question', 'choices', 'answerKey'], OKAPI_COLUMNS],
  defaultShots: paperShots(0),
  read: (row, task) =>
    row.has('instruction') || row.has('option_a') ? readOkapi(row) : readOriginal(row, task.language),
});

export const arcEasy = arc('ARC-Easy');
export const arcChallenge = arc('ARC-Challenge');
