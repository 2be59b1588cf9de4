/** Okapi's translations have columns of their own, and the harness cleans their text as it does HellaSwag's. */
import type { Row } from '../row';

export const OKAPI_COLUMNS = ['instruction', 'option_a', 'option_b', 'answer'];

export function clean(text: string): string {
  return text
    .trim()
    .replaceAll(' [title]', '. ')
    .replace(/\[[^\n]*?\]/g, '')
    .replaceAll('  ', ' ');
}

/** The options that are filled, by their letter. */
export function okapiOptions(row: Row): Map<string, string> {
  const filled = [...'ABCDE'].filter((letter) => row.has(`option_${letter}`));
  return new Map(filled.map((letter) => [letter, row.text(`option_${letter}`)]));
}
