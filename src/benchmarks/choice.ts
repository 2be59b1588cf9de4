/** What all choice benchmarks share. */
import { folded, withoutZeroDecimals } from '../common/spelling';
import type { Example } from './benchmark';
import type { Row } from './row';

export const LETTERS = [...'ABCDEFGHIJKLMNOPQRSTUVWXYZ'];

/** The choices in one column each, up to the last that is filled. */
export function choicesIn(row: Row, columns: readonly string[]): string[] {
  const filled = columns.slice(0, columns.findLastIndex((column) => row.has(column)) + 1);
  return filled.map((column) => row.text(column));
}

export function goldByLabel(row: Row, column: string, labels: readonly string[]): number {
  const answer = row.text(column).trim();
  const gold = labels.findIndex((label) => folded(label) === folded(withoutZeroDecimals(answer)));
  if (gold >= 0) return gold;
  return row.fail(
    `the answer "${answer}" is not one of the ${labels.length} choices. Use one of ${labels.join(', ')}.`,
  );
}

export function checkChoices(row: Row, choices: readonly string[]): void {
  if (choices.length < 2) row.fail(`a question needs at least two choices, and this has ${choices.length}. Add more.`);
  const empty = choices.findIndex((choice) => choice.trim() === '');
  if (empty >= 0) row.fail(`choice ${empty + 1} is empty. Fill it in, or remove it.`);
}

/** `metric` is `acc` where the harness defines no `acc_norm`. */
export function choiceExample(context: string, choices: string[], gold: number, metric?: 'acc'): Example {
  return {
    requests: [{ kind: 'likelihood', context, continuations: choices.map((choice) => ` ${choice}`) }],
    target: { kind: 'choice', choices, gold, ...(metric && { metric }) },
    solved: { prompt: context, gap: ' ', answer: choices[gold]! },
  };
}
