/** Which words of a document one stage finds more or less likely than another. */
import type { ScoredText } from '../../requests/requests';

export interface TokenChange {
  text: string;
  /** In nats. Positive where the later stage is more surprised. */
  lossRise: number;
}

/** Where two tokenizers cut differently, a piece runs to the next place at which both cut. */
export function lossChanges(text: string, before: ScoredText, after: ScoredText): TokenChange[] {
  const cuts = new Set(after.offsets);
  const starts = [...new Set([0, ...before.offsets.filter((offset) => cuts.has(offset))])];
  const pieces = starts.map((start, piece) => ({ text: text.slice(start, starts[piece + 1]), lossRise: 0 }));
  const add = ({ offsets, logProbs }: ScoredText, sign: number): void => {
    let piece = 0;
    offsets.forEach((offset, token) => {
      while (offset >= (starts[piece + 1] ?? Infinity)) piece++;
      pieces[piece]!.lossRise += sign * logProbs[token]!;
    });
  };
  add(before, 1);
  add(after, -1);
  return pieces;
}
