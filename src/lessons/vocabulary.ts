/** The pictures lesson's model knows only the words of its small world, so a student's other words get a hint. */
import { closest, distance } from 'fastest-levenshtein';

export const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\d]+/gu) ?? [];

/** A known word is offered only if it is this close, as "colour" is to "color". */
const MOST_EDITS = 1;

export function hintsOn(question: string, known: readonly string[]): string[] {
  return [...new Set(wordsOf(question))]
    .filter((word) => !known.includes(word))
    .map((word) => {
      const near = closest(word, known);
      const offer = word.length > 3 && distance(word, near) <= MOST_EDITS ? ` Try “${near}”.` : '';
      return `“${word}” is not a word of this lesson, so the model may not know it.${offer}`;
    });
}
