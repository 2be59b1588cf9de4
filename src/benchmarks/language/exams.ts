/** School exams, each written in its own language. The harness has no German task, so that one is asked as its ARC is. */
import * as v from 'valibot';
import type { Benchmark, HubSource } from '../benchmark';
import { checkChoices, choiceExample, goldByLabel } from '../choice';
import { paperShots, questionPrompt } from '../protocol';
import { Text } from '../row';
import { LabelledChoices } from './arc';

/** The authors' files have a list of objects where the Hub has an object of lists. */
const ListedChoices = v.pipe(
  v.array(v.object({ text: Text, label: Text })),
  v.transform((choices) => ({ text: choices.map(({ text }) => text), label: choices.map(({ label }) => label) })),
);
const Question = v.object({ stem: Text, choices: v.union([ListedChoices, LabelledChoices]) });
const Info = v.object({ language: v.string() });

const source = (language: string): Omit<HubSource, 'split'> => ({
  repository: 'mhardalov/exams',
  config: 'multilingual',
  select: (rows) => rows.filter((row) => row.nested('info', Info, '{"language": "German"}').language === language),
});

export const exams: Benchmark = {
  title: 'EXAMS',
  layouts: [['question', 'answerKey']],
  sources: {
    de: { ...source('German'), split: 'test' },
    bg: { ...source('Bulgarian'), split: 'validation', shotSplit: 'train' },
  },
  isGenerated: false,
  defaultShots: paperShots(5),
  shotDraw: () => 'spare',
  read(row, task) {
    const example = '{"stem": "Which is cold?", "choices": {"text": ["ice", "steam"], "label": ["A", "B"]}}';
    const { stem, choices } = row.nested('question', Question, example);
    if (row.text('answerKey') === '@') row.leaveOut('its key is "@", which names no choice.');
    checkChoices(row, choices.text);
    const gold = goldByLabel(row, 'answerKey', choices.label);
    return choiceExample(questionPrompt(stem, task.language), choices.text, gold);
  },
};
