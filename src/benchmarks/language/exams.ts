/** School exams, each written in its own language. The harness has no German task, so that one is asked as its ARC is. */
import * as v from 'valibot';
import type { HubSource } from '../benchmark';
import { checkedChoices, goldByLabel, multipleChoice, paperShots, questionPrompt } from '../prompts';
import { Text, type Row } from '../row';
import { LabelledChoices } from './arc';

/** The authors' files have a list of objects where the Hub has an object of lists. */
const ListedChoices = v.pipe(
  v.array(v.object({ text: Text, label: Text })),
  v.transform((choices) => ({ text: choices.map(({ text }) => text), label: choices.map(({ label }) => label) })),
);
const Question = v.object({ stem: Text, choices: v.union([ListedChoices, LabelledChoices]) });
const Info = v.object({ language: v.string() });

function questionOf(row: Row): v.InferOutput<typeof Question> {
  if (row.text('answerKey') === '@') row.leaveOut('its key is "@", which names no choice.');
  const example = '{"stem": "Which is cold?", "choices": {"text": ["ice", "steam"], "label": ["A", "B"]}}';
  return row.nested('question', Question, example);
}

const source = (language: string): Omit<HubSource, 'split'> => ({
  repository: 'mhardalov/exams',
  config: 'multilingual',
  select: (rows) => rows.filter((row) => row.nested('info', Info, '{"language": "German"}').language === language),
});

export const exams = multipleChoice({
  title: 'EXAMS',
  layouts: [['question', 'answerKey']],
  sources: {
    de: { ...source('German'), split: 'test' },
    bg: { ...source('Bulgarian'), split: 'validation', shotSplit: 'train' },
  },
  defaultShots: paperShots(5),
  shotDraw: () => 'spare',
  prompt: (row, language) => questionPrompt(questionOf(row).stem, language),
  choices: (row) => checkedChoices(row, questionOf(row).choices.text),
  gold: (row) => goldByLabel(row, 'answerKey', questionOf(row).choices.label),
});
