/** Whether a written answer is right: strictly, by the harness's rule with its quirks, and leniently. */
import { numeralsIn } from './numerals';
import { vqaNormalised } from './vqa-normalise';
import { containsWords } from './words';

/** Results store these names. A `-fork` rule is that of the harness's Bulgarian fork, and `words` is for a user's own rows. */
export const MATCH_RULES = [
  'gsm8k',
  'gsm8k-fork',
  'mgsm',
  'triviaqa',
  'triviaqa-fork',
  'words',
  'gqa',
  'gqa-llava',
  'gqa-lavis',
  'exact',
  'ocrvqa',
] as const;

export type MatchRule = (typeof MATCH_RULES)[number];

type Match = (text: string, answers: readonly string[], language: string) => boolean;

/** The harness's `exact_match` after a filter. */
function exactMatch(extract: (text: string) => string | undefined, normalise: (text: string) => string): Match {
  return (text, answers) => {
    const given = extract(text);
    return given !== undefined && answers.map(normalise).includes(normalise(given));
  };
}

const asWritten = (text: string): string => text;
const markedResult = (text: string): string | undefined => /#### (-?[0-9.,]+)/.exec(text)?.[1];
const lastFigure = (text: string): string | undefined => text.match(/-?[$0-9.,]{2,}|-?[0-9]+/g)?.at(-1);
const bareAmount = (text: string): string => text.replace(/[,$]/g, '');
const withoutAsciiPunctuation = (text: string): string => text.toLowerCase().replace(/[!-/:-@[-`{-~]/g, '');

/** The number after the mark of a result, or else the last one. */
const hasResult: Match = (text, answers, language) => {
  const given = numeralsIn(text.split(/#{3,}/)[1] ?? '', language)[0] ?? numeralsIn(text, language).at(-1);
  return given !== undefined && answers.some((answer) => numeralsIn(answer, language)[0] === given);
};

export const MATCHES: Record<Exclude<MatchRule, 'words'>, { strict: Match; lenient: Match }> = {
  gsm8k: { strict: exactMatch(markedResult, (text) => bareAmount(text).replace(/\.$/, '')), lenient: hasResult },
  'gsm8k-fork': { strict: exactMatch(markedResult, bareAmount), lenient: hasResult },
  mgsm: { strict: exactMatch(lastFigure, withoutAsciiPunctuation), lenient: hasResult },
  triviaqa: { strict: exactMatch((text) => text.trim(), withoutAsciiPunctuation), lenient: containsWords },
  'triviaqa-fork': {
    strict: exactMatch((text) => text.replace(/^ /, ''), withoutAsciiPunctuation),
    lenient: containsWords,
  },
  gqa: { strict: exactMatch((text) => text.trim(), withoutAsciiPunctuation), lenient: containsWords },
  'gqa-llava': {
    strict: exactMatch((text) => text.replace(/(?<!\.)\.+$/, '').toLowerCase(), asWritten),
    lenient: containsWords,
  },
  'gqa-lavis': { strict: exactMatch(asWritten, vqaNormalised), lenient: containsWords },
  exact: { strict: exactMatch(asWritten, asWritten), lenient: containsWords },
  ocrvqa: {
    strict: exactMatch(
      (text) => text,
      (text) => text.trim().toLowerCase(),
    ),
    lenient: containsWords,
  },
};
