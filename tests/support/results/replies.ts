/** Real replies with their model-written labels, and how often a rule agrees with those. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scoreText } from '../../../src/scoring/scores';
import { containsWords, spellings } from '../../../src/scoring/words';
import { FIXTURES } from '../paths';

export interface LabelledReply {
  model: string;
  language: string;
  question: string;
  answers: string[];
  reply: string;
  right: boolean;
}

export function labelledReplies(part: string): LabelledReply[] {
  const lines = readFileSync(join(FIXTURES, `replies/${part}.jsonl`), 'utf8').trim();
  return lines.split('\n').map((line) => JSON.parse(line));
}

type Rule = (labelled: LabelledReply) => boolean;

/** The last two are the score and the lenient score of version 0.1.0. */
export const RULES: Record<string, Rule> = {
  score: ({ reply, answers, language, question }) =>
    scoreText({ kind: 'text', rule: 'words', answers, language }, reply, question).score === 100,
  'the same words': ({ reply, answers, language }) =>
    answers.some((answer) => spellings(answer, language).some((one) => spellings(reply, language).includes(one))),
  'the words anywhere': ({ reply, answers, language }) => containsWords(reply, answers, language),
};

export function agreement(replies: readonly LabelledReply[], rule: Rule) {
  const differing = replies.filter((labelled) => rule(labelled) !== labelled.right);
  const missed = differing.filter(({ right }) => right).length;
  return { agreed: replies.length - differing.length, missed, passed: differing.length - missed, differing };
}
