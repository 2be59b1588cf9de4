/** An answer as its words, with case, punctuation and articles gone. */
import { numeralPattern, plainNumeral } from './numerals';

/** Bulgarian joins its article to the noun. */
const ARTICLES = new Map([
  ['en', ['a', 'an', 'the']],
  ['de', ['der', 'die', 'das', 'den', 'dem', 'des', 'ein', 'eine', 'einen', 'einem', 'einer', 'eines']],
]);

/** A number is bracketed, so that it never runs together with the next. */
function wordsOf(text: string, language: string): string[] {
  const pattern = new RegExp(String.raw`(${numeralPattern(language)})|[\p{L}\p{M}\p{N}]+`, 'gu');
  return Array.from(text.normalize().toLowerCase().matchAll(pattern), ([word, numeral]) =>
    numeral ? `(${plainNumeral(numeral, language)})` : word,
  );
}

/** With articles and without, since the last letter of "U.S.A." or "vitamin A" is none. */
function readings(text: string, language: string): string[][] {
  const words = wordsOf(text, language);
  const articles = ARTICLES.get(language) ?? [];
  const bare = words.filter((word, index) => !articles.includes(word) || index === words.length - 1);
  return words.length === 0 ? [] : [words, bare];
}

/** Words are joined with nothing, so that a hyphen or a full stop within a name does not count. */
const spellings = (text: string, language: string): string[] => readings(text, language).map((words) => words.join(''));

export function isSameWords(text: string, answer: string, language: string): boolean {
  const wanted = spellings(answer, language);
  if (wanted.length === 0) return text.trim() === answer;
  return spellings(text, language).some((spelling) => wanted.includes(spelling));
}

/** Whether some run of whole words in the text is one of the answers. */
export function containsWords(text: string, answers: readonly string[], language: string): boolean {
  const wanted = new Set(answers.flatMap((answer) => spellings(answer, language)));
  const longest = Math.max(...Array.from(wanted, ({ length }) => length));
  for (const words of readings(text, language)) {
    for (let start = 0; start < words.length; start++) {
      let run = '';
      for (let end = start; end < words.length && run.length < longest; end++) {
        if (wanted.has((run += words[end]))) return true;
      }
    }
  }
  return answers.includes(text.trim());
}
