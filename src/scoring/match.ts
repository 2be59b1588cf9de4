/** The rules by which published benchmarks compare a written answer with the right ones, with their quirks kept. */
import { vqaNormalised } from './vqa';
import { containsWords, numeralsIn } from './words';

type Match = (text: string, answers: readonly string[], language: string) => boolean;

interface Rule {
  /** Takes the answer out of the reply, as a filter of the harness does. By default, it is the whole reply. */
  extract?(text: string): string | undefined;
  /** Cleans both the answer and the references, which must then be equal. */
  normalise?(text: string): string;
  /** Finds the right answer in any form. By default, the reply must contain its words. */
  lenient?: Match;
}

const markedResult = (text: string): string | undefined => /#### (-?[0-9.,]+)/.exec(text)?.[1];
const lastFigure = (text: string): string | undefined => text.match(/-?[$0-9.,]{2,}|-?[0-9]+/g)?.at(-1);
const bareAmount = (text: string): string => text.replace(/[,$]/g, '');
const withoutAsciiPunctuation = (text: string): string => text.toLowerCase().replace(/[!-/:-@[-`{-~]/g, '');

/** A reply's result is the number after the mark ####, or else its last number. */
const hasResult: Match = (text, answers, language) => {
  const given = numeralsIn(text.split(/#{3,}/)[1] ?? '', language)[0] ?? numeralsIn(text, language).at(-1);
  return given !== undefined && answers.some((answer) => numeralsIn(answer, language)[0] === given);
};

/** Results store these names. A `-fork` rule is that of the harness's Bulgarian fork. */
const RULES = {
  gsm8k: { extract: markedResult, normalise: (text) => bareAmount(text).replace(/\.$/, ''), lenient: hasResult },
  'gsm8k-fork': { extract: markedResult, normalise: bareAmount, lenient: hasResult },
  mgsm: { extract: lastFigure, normalise: withoutAsciiPunctuation, lenient: hasResult },
  triviaqa: { extract: (text) => text.trim(), normalise: withoutAsciiPunctuation },
  'triviaqa-fork': { extract: (text) => text.replace(/^ /, ''), normalise: withoutAsciiPunctuation },
  gqa: { extract: (text) => text.trim(), normalise: withoutAsciiPunctuation },
  'gqa-llava': { extract: (text) => text.replace(/(?<!\.)\.+$/, '').toLowerCase() },
  'gqa-lavis': { normalise: vqaNormalised },
  exact: {},
  ocrvqa: { normalise: (text) => text.trim().toLowerCase() },
} satisfies Record<string, Rule>;

/** `words` is the rule for a user's own rows, which own/judge.ts applies. */
export type MatchRule = keyof typeof RULES | 'words';
export const MATCH_RULES = [...Object.keys(RULES), 'words'] as MatchRule[];

export interface Judgement {
  isRight: boolean;
  /** The reply holds the right answer, though perhaps in a form that does not count. */
  isKnown: boolean;
}

export function match(name: keyof typeof RULES, text: string, answers: readonly string[], language: string): Judgement {
  const { extract, normalise = String, lenient = containsWords }: Rule = RULES[name];
  const given = extract ? extract(text) : text;
  const isRight = given !== undefined && answers.map(normalise).includes(normalise(given));
  return { isRight, isKnown: isRight || lenient(text, answers, language) };
}
