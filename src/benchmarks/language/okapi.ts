/** Okapi's translations of ARC and MMLU have columns of their own. */
import type { Row } from '../row';

export const OKAPI_COLUMNS = ['instruction', 'option_a', 'option_b', 'answer'];

export function isOkapi(row: Row): boolean {
  return row.has('instruction') || row.has('option_a');
}

/** The options that are filled, by their letter. */
export function okapiOptions(row: Row): Map<string, string> {
  const filled = [...'ABCDE'].filter((letter) => row.has(`option_${letter}`));
  return new Map(filled.map((letter) => [letter, row.text(`option_${letter}`)]));
}
