/** An answer as its words, with case, punctuation and articles gone. */
import { numeralPattern, plainNumeral } from './numerals';

/** Bulgarian joins its article to the noun. */
const ARTICLES = new Map([
  ['en', ['a', 'an', 'the']],
  ['de', ['der', 'die', 'das', 'den', 'dem', 'des', 'ein', 'eine', 'einen', 'einem', 'einer', 'eines']],
]);

const patterns = new Map<string, RegExp>();

/** A number is bracketed, so that it never runs together with the next. */
function wordsOf(text: string, language: string): string[] {
  if (!patterns.has(language)) {
    patterns.set(language, new RegExp(String.raw`${numeralPattern(language)}|[\p{L}\p{M}\p{N}]+`, 'gu'));
  }
  const words = text.normalize().toLowerCase().match(patterns.get(language)!) ?? [];
  return words.map((word) => (/^[-−\d]/.test(word) ? `(${plainNumeral(word, language)})` : word));
}

/** With articles and without, since the last letter of "U.S.A." or "vitamin A" is none. */
function readings(text: string, language: string): string[][] {
  const words = wordsOf(text, language);
  const articles = ARTICLES.get(language) ?? [];
  const bare = words.filter((word, index) => !articles.includes(word) || index === words.length - 1);
  if (words.length === 0) return [];
  return bare.length < words.length ? [words, bare] : [words];
}

/** Words are joined with nothing, so that a hyphen or a full stop within a name does not count. */
const spelt = (words: readonly string[]): string => words.join('');

export const spellings = (text: string, language: string): string[] => readings(text, language).map(spelt);

function hasRun(words: readonly string[], spelling: string): boolean {
  return words.some((_, start) => {
    let [end, length] = [start, 0];
    while (end < words.length && spelling.startsWith(words[end]!, length)) length += words[end++]!.length;
    return length === spelling.length;
  });
}

export interface TextWords {
  spellings: string[];
  /** Whether some run of whole words has one of these spellings. */
  hold(wanted: readonly string[]): boolean;
}

export function textWords(text: string, language: string): TextWords {
  const own = readings(text, language);
  return {
    spellings: own.map(spelt),
    hold: (wanted) => wanted.some((spelling) => own.some((words) => hasRun(words, spelling))),
  };
}

/** Whether some run of whole words in the text is one of the answers. */
export function containsWords(text: string, answers: readonly string[], language: string): boolean {
  const wanted = answers.flatMap((answer) => spellings(answer, language));
  return textWords(text, language).hold(wanted) || answers.includes(text.trim());
}
