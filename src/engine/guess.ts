/** A shorter echo is too often chance, and a wrong guess costs as much as a right one. */
const ECHO = 6;

/** The next `length` tokens of a text that has begun to repeat itself, as small models' texts do; else none. */
export function guessNext(tokens: readonly number[], length: number): number[] {
  const ending = tokens.slice(-ECHO);
  for (let period = 1; period + ECHO <= tokens.length; period++) {
    const end = tokens.length - period;
    if (ending.every((token, place) => token === tokens[end - ECHO + place])) {
      return Array.from({ length }, (_, place) => tokens[end + (place % period)]!);
    }
  }
  return [];
}
