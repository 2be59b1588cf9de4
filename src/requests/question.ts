/** The limits of a question that a student types. */
import { InputError } from '../common/errors';

export const LONGEST_QUESTION = 200;
export const ANSWER_TOKENS = 24;

export function checkQuestion(text: string): void {
  if (text.trim() === '' || text.length > LONGEST_QUESTION)
    throw new InputError(`Write from 1 to ${LONGEST_QUESTION} characters.`);
}
