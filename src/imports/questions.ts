/** Puts the questions that a file leaves open into words. */
import { InputError } from '../common/errors';
import { openQuestions } from '../result/reading';
import type { Result } from '../result/result';

const MOST_NAMES = 6;

/** Quotes text for a shell, if it needs that. */
export const argument = (text: string): string =>
  /^[\p{L}\d_,./=@:+-]+$/u.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

export const abridged = (names: readonly string[], mark: string): string =>
  (names.length > MOST_NAMES ? [...names.slice(0, MOST_NAMES - 2), '…', names.at(-1)] : names).join(mark);

/** The files can be read in more than one way. Each line after a question is a reading, or the flag that picks it. */
export class OpenQuestions extends InputError {
  constructor(readonly lines: readonly string[]) {
    super(lines.join('\n'));
  }
}

export function checkSettled(result: Result): Result {
  const lines = openQuestions(result.provenance.decisions).flatMap(({ question: { text, readings } }) => [
    text,
    ...readings.flatMap(({ label, example, flag }) => [`  ${label}: ${example}`, `    ${flag}`]),
  ]);
  if (lines.length > 0) throw new OpenQuestions(lines);
  return result;
}
