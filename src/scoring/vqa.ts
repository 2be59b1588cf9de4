/** VQA accuracy: how many of the people who were asked gave the model's answer. */
import { sum } from '../common/numbers';
import { evalAiNormalised, plainWords, trimmed, vqaNormalised, withoutPunctuation } from './vqa-normalise';
import { spellings, textWords } from './words';

export const VQA_SCORERS = ['vqa_always', 'evalai', 'vqa_2016', 'vqa_2021'] as const;
export type VqaScorer = (typeof VQA_SCORERS)[number];

export const vqaTitle = (scorer: VqaScorer): string => `VQA accuracy (${scorer})`;

/** So many of the others must agree for full marks. */
export const AGREEMENT = 3;

type Clean = (text: string) => string;

const asWritten: Clean = (text) => text;
const isUnanimous = (answers: readonly string[]): boolean => answers.every((answer) => answer === answers[0]);

const CLEANING: Record<VqaScorer, (answers: readonly string[]) => [prediction: Clean, reference: Clean]> = {
  vqa_always: () => [vqaNormalised, vqaNormalised],
  evalai: () => [evalAiNormalised, evalAiNormalised],
  vqa_2016: (answers) => [vqaNormalised, isUnanimous(answers) ? asWritten : withoutPunctuation],
  vqa_2021: (answers) => (isUnanimous(answers.map(trimmed)) ? [trimmed, trimmed] : [vqaNormalised, vqaNormalised]),
};

/** The mean over leaving out each person in turn. */
function accuracy(matches: number, people: number): number {
  if (matches === 0) return 0;
  const agreeing = matches * Math.min(AGREEMENT, matches - 1) + (people - matches) * Math.min(AGREEMENT, matches);
  return (100 * agreeing) / (AGREEMENT * people);
}

function tally(votes: Iterable<readonly [string, number]>, clean: Clean): Map<string, number> {
  const counts = new Map<string, number>();
  for (const [answer, people] of votes) {
    const cleaned = clean(answer);
    counts.set(cleaned, (counts.get(cleaned) ?? 0) + people);
  }
  return counts;
}

/** Punctuation parts words here, so that `two,` is a number as well. */
const withDigits: Clean = (text) => text.replace(/\b[a-z]{3,5}\b/gi, (word) => plainWords(word) || word);

/** The people who gave this answer in any spelling; or else the most who gave one answer that the text holds. */
function lenientMatches(text: string, spelt: readonly [spellings: string[], people: number][]): number {
  const words = textWords(withDigits(text), 'en');
  const peopleWith = (wanted: readonly string[]): number =>
    sum(spelt.map(([own, people]) => (own.some((spelling) => wanted.includes(spelling)) ? people : 0)));
  return peopleWith(words.spellings) || Math.max(...spelt.map(([own]) => (words.hold(own) ? peopleWith(own) : 0)));
}

/** The references are cleaned once, for all the stages that answer them. */
export function vqaScorer(
  answers: readonly string[],
  scorer: VqaScorer,
): (text: string) => { score: number; lenient: number } {
  const [prediction, reference] = CLEANING[scorer](answers);
  const votes = tally(
    answers.map((answer) => [answer, 1]),
    asWritten,
  );
  const matches = tally(votes, reference);
  let spelt: [string[], number][] | undefined;
  return (text) => {
    const score = accuracy(matches.get(prediction(text)) ?? 0, answers.length);
    if (score === 100) return { score, lenient: score };
    spelt ??= Array.from(votes, ([answer, people]) => [spellings(withDigits(answer), 'en'), people]);
    return { score, lenient: Math.max(score, accuracy(lenientMatches(text, spelt), answers.length)) };
  };
}
