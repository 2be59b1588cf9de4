/** VQA accuracy: how many of the people who were asked gave the model's answer. The scorers' quirks are kept. */
import { groupBy } from '../common/groups';
import { sum } from '../common/numbers';
import { spellings, textWords } from './words';

export const VQA_SCORERS = ['vqa_always', 'evalai', 'vqa_2016', 'vqa_2021'] as const;
export type VqaScorer = (typeof VQA_SCORERS)[number];

export const vqaTitle = (scorer: VqaScorer): string => `VQA accuracy (${scorer})`;

/** So many of the others must agree for full marks. */
export const AGREEMENT = 3;

const MARKS = /[;/[\]"{}()=+\\_\-><@`,?!]/g;
/** The official script passes `re.UNICODE`, which is 32, as a count. So it removes no more full stops than that. */
const MOST_STOPS = 32;

const NUMBERS = 'zero one two three four five six seven eight nine ten'.split(' ');

const CONTRACTIONS =
  `ain't aren't can't could've couldn't couldn't've didn't doesn't don't hadn't hadn't've hasn't haven't
  he'd he'd've he's how'd how'll how's isn't it'd it'd've it'll ma'am might've mightn't mightn't've must've mustn't needn't
  not've o'clock oughtn't 'ow's'at shan't she'd've should've shouldn't shouldn't've somebody'd've somebody'll somebody's
  someone'd someone'd've someone'll someone's something'd something'd've something'll that's there'd there'd've there're
  there's they'd they'd've they'll they're they've 'twas wasn't we'd've we've weren't what'll what're what's what've when's
  where'd where's where've who'd who'd've who'll who's who've why'll why're why's won't would've wouldn't wouldn't've y'all
  y'all'd've y'all'll you'd you'd've you'll you're you've`.split(/\s+/);

const missingOneApostrophe = (word: string): string[] =>
  Array.from(word.matchAll(/'/g), ({ index }) => word.slice(0, index) + word.slice(index + 1));

const REPLACEMENTS = new Map<string, string>([
  ...NUMBERS.map((word, value) => [word, String(value)] as const),
  ['none', '0'],
  ...['a', 'an', 'the'].map((article) => [article, ''] as const),
  ...CONTRACTIONS.flatMap((word) => missingOneApostrophe(word).map((typo) => [typo, word] as const)),
  // The official script has this one the wrong way round.
  ["somebody'd", 'somebodyd'],
]);

const trimmed = (text: string): string => text.replace(/[\n\t]/g, ' ').trim();

function withoutPunctuation(text: string): string {
  const fates = new Map<string, string>();
  const isDeleted = (mark: string): boolean =>
    text.includes(`${mark} `) || text.includes(` ${mark}`) || /\p{Nd},\p{Nd}/u.test(text);
  let stops = 0;
  return text
    .replace(MARKS, (mark) => fates.get(mark) ?? fates.set(mark, isDeleted(mark) ? '' : ' ').get(mark)!)
    .replace(/\.(?!\p{Nd})/gu, (stop) => (stops++ < MOST_STOPS ? '' : stop));
}

export function plainWords(text: string): string {
  return text
    .toLowerCase()
    .split(/\s+/)
    .map((word) => REPLACEMENTS.get(word) ?? word)
    .filter(Boolean)
    .join(' ');
}

export const vqaNormalised = (text: string): string => plainWords(withoutPunctuation(trimmed(text)));

const evalAiNormalised = (text: string): string =>
  vqaNormalised(text.toLowerCase().replace(/[,?]/g, '').replaceAll("'s", " 's"));

type Clean = (text: string) => string;

const asWritten: Clean = (text) => text;
const isUnanimous = (answers: readonly string[]): boolean => answers.every((answer) => answer === answers[0]);

const CLEANING: Record<VqaScorer, (answers: readonly string[]) => [prediction: Clean, reference: Clean]> = {
  vqa_always: () => [vqaNormalised, vqaNormalised],
  evalai: () => [evalAiNormalised, evalAiNormalised],
  vqa_2016: (answers) => [vqaNormalised, isUnanimous(answers) ? asWritten : withoutPunctuation],
  vqa_2021: (answers) => (isUnanimous(answers.map(trimmed)) ? [trimmed, trimmed] : [vqaNormalised, vqaNormalised]),
};

/** The official metric leaves out each person in turn, and takes the mean. */
function accuracy(matches: number, people: number): number {
  if (matches === 0) return 0;
  const agreeing = matches * Math.min(AGREEMENT, matches - 1) + (people - matches) * Math.min(AGREEMENT, matches);
  return (100 * agreeing) / (AGREEMENT * people);
}

/** Writes number words as digits, even where punctuation follows them, as in `two,`. */
const withDigits: Clean = (text) => text.replace(/\b[a-z]{3,5}\b/gi, (word) => plainWords(word) || word);

/** Counts the people who gave this answer in any spelling. If none did, it takes the commonest answer within the text. */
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
  const votes = Array.from(groupBy(answers, asWritten), ([answer, same]) => [answer, same.length] as const);
  const matches = new Map<string, number>();
  for (const [answer, people] of votes) {
    const cleaned = reference(answer);
    matches.set(cleaned, (matches.get(cleaned) ?? 0) + people);
  }
  let spelt: [string[], number][] | undefined;
  return (text) => {
    const score = accuracy(matches.get(prediction(text)) ?? 0, answers.length);
    if (score === 100) return { score, lenient: score };
    spelt ??= votes.map(([answer, people]) => [spellings(withDigits(answer), 'en'), people]);
    return { score, lenient: Math.max(score, accuracy(lenientMatches(text, spelt), answers.length)) };
  };
}
